//! What a receiver saw happen. `log` makes a report's line, and `observation` what observers see.

use std::sync::Arc;
use std::time::Duration;

use super::reply::Reply;
use crate::{Error, Event, Outcome, Provider};

/// One thing that happened to a delivery, to an attempt, or to a worker.
#[derive(Debug)]
pub struct Report {
    pub(super) provider: Provider,
    pub(super) account: Option<String>,
    /// `None` for a request that was not verified, and for news of the store.
    pub(super) event: Option<Event>,
    /// Which attempt of a worker this is, from 1.
    pub(super) attempt: Option<u32>,
    /// The time of the whole delivery, or of an attempt's handlers.
    pub(super) took: Duration,
    pub(super) finding: Finding,
}

#[derive(Debug)]
pub(super) enum Finding {
    /// Each delivery and each attempt has exactly one of these.
    Ending(Ending),
    /// It may have these besides. They do not change its outcome.
    Problem(Problem),
}

/// How a delivery or an attempt ended.
#[derive(Debug)]
pub(super) enum Ending {
    /// Handled, stale, queued or a duplicate.
    Ordinary(Outcome),
    /// The request was refused, or the store could not take its event.
    NotTaken(Error),
    /// The user's function for the account, its secrets or its environment failed.
    LookupFailed(Failure),
    /// The provider tested a new webhook with an empty request.
    Handshake,
    /// The event is of the environment that the receiver ignores.
    OtherEnvironment,
    /// No handler wants this inline event.
    NoHandler,
    /// No handler wants this deferred event, so it stays in the inbox as unmatched.
    SetAside,
    /// Someone else holds the event or its note.
    InProgress,
    /// A handler failed.
    HandlerFailed(Failure, Retry),
    /// The user's code asked for the event to come again later.
    PutOff(Retry),
    /// A stored event is dead, though no handler failed on it. It is damaged, or its last attempt
    /// was never reported.
    Buried(Error),
    /// The handlers returned, but the store did not record it.
    NotRecorded(Error),
}

/// What follows when a handler fails, or puts its event off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    /// The platform sends the event again.
    ByPlatform,
    /// Nothing, until the note is reconciled again.
    ByCaller,
    /// A worker tries again later.
    ByWorker,
    /// Nothing: the event is dead.
    Never,
}

/// Something that an operator should know of.
#[derive(Debug)]
pub(super) enum Problem {
    /// A late event of this note may not be seen to be stale, for the given reason.
    Unordered(String),
    /// An inline delivery took so long that the platform may have given up.
    Slow(Duration),
    /// The store did not record a handler's failure, so the event is held until its lease ends.
    NotReleased(Error),
    /// The store did not record an ignored event, so its note's history lacks it.
    NotInHistory(Error),
    /// A worker could not use the store, and will try again.
    Outage(Error),
    /// The store's files were deleted or replaced while it was in use.
    StoreChanged(String),
    /// A worker's handler is still running at the end of its lease, which has this length.
    Overdue(Duration),
    /// An event was acknowledged that only this process's memory holds.
    QueuedInMemory,
}

/// How the user's code failed.
#[derive(Debug, Clone)]
pub struct Failure {
    /// The error as text. It is stored with a deferred event, and escaped for the log.
    pub message: String,
    /// The host's stack trace, if any, already escaped. It is appended to the log line as it is.
    pub trace: String,
    /// What was thrown, in whatever form the host wants it back for its observers.
    pub thrown: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, trace: String::new(), thrown: None }
    }
}

impl Ending {
    /// The outcome, with the status that a delivery gets for it.
    pub fn reply(&self) -> Reply {
        Reply::new(match self {
            Self::NotTaken(error) | Self::NotRecorded(error) | Self::Buried(error) => {
                return Reply::of_error(error);
            }
            Self::Ordinary(outcome) => *outcome,
            Self::LookupFailed(_) | Self::HandlerFailed(..) => Outcome::HandlerFailed,
            Self::Handshake | Self::OtherEnvironment | Self::NoHandler | Self::SetAside => {
                Outcome::Ignored
            }
            Self::PutOff(_) => Outcome::RetryLater,
            Self::InProgress => Outcome::InProgress,
        })
    }
}
