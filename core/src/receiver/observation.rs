//! What the user's observers are told.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use super::report::{Ending, Finding, Report, Retry};
use crate::{Event, Outcome, Provider};

/// How one delivery, or one attempt of a worker, ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Observation {
    /// The same as in a delivery's reply.
    pub outcome: Outcome,
    /// The receiver's provider.
    pub provider: Provider,
    /// Whose delivery it is. That of a refused request is only what the request claimed.
    pub account: Option<String>,
    /// `None` for a request that was not verified.
    pub event: Option<Event>,
    /// Which attempt of a worker this is, from 1. A delivery has none.
    pub attempt: Option<u32>,
    /// The time of the whole delivery, or of an attempt's handlers.
    pub duration: Duration,
    /// The handler's own error, or else the [`Error`](crate::Error) that decided the outcome.
    pub error: Option<Arc<dyn Error + Send + Sync>>,
    /// Whether the event is now dead.
    pub dead: bool,
}

impl Report {
    /// There is one for each delivery and each attempt.
    pub fn observation(&self) -> Option<Observation> {
        let Finding::Ending(ending) = &self.finding else { return None };
        let error = match ending {
            Ending::NotTaken(error) | Ending::NotRecorded(error) | Ending::Buried(error) => {
                Some(Arc::new(error.clone()) as _)
            }
            Ending::LookupFailed(failure) | Ending::HandlerFailed(failure, _) => {
                failure.thrown.clone()
            }
            _ => None,
        };
        Some(Observation {
            outcome: ending.reply().outcome(),
            provider: self.provider,
            account: self.account.clone(),
            event: self.event.clone(),
            attempt: self.attempt,
            duration: self.took,
            error,
            dead: ending.is_dead(),
        })
    }
}

impl Ending {
    pub(super) fn is_dead(&self) -> bool {
        matches!(
            self,
            Self::HandlerFailed(_, Retry::Never) | Self::PutOff(Retry::Never) | Self::Buried(_)
        )
    }
}
