//! A claimed event on its way through the handlers.

use std::time::{Duration, Instant};

use super::reply::{Level, Report};
use crate::{Claim, Event, Inbox, Outcome, Result};

/// Both platforms count an answer after 10 s as a failure.
const SLOW: Duration = Duration::from_secs(8);

/// An event whose handlers are to be run, in order, up to the first that fails.
#[derive(Debug)]
pub struct Job {
    claim: Claim,
    handlers: Vec<usize>,
    /// When the request came, if a platform is waiting for the answer.
    inline_since: Option<Instant>,
}

impl Job {
    pub(super) fn inline(claim: Claim, handlers: Vec<usize>, since: Instant) -> Self {
        Self { claim, handlers, inline_since: Some(since) }
    }

    pub(super) fn deferred(claim: Claim, handlers: Vec<usize>) -> Self {
        Self { claim, handlers, inline_since: None }
    }

    /// The event to give the handlers.
    pub fn event(&self) -> &Event {
        self.claim.event()
    }

    /// The numbers of the routes whose handlers to run. A stale event may have none.
    pub fn handlers(&self) -> &[usize] {
        &self.handlers
    }

    /// Records how the handlers ended: `failure` is the error of the one that did not return.
    pub fn finish(&self, failure: Option<&str>) -> Report {
        let report = match failure {
            None => self.succeeded(self.claim.complete()),
            Some(error) => self.failed(error),
        };
        // A deferred event had its warning when it arrived.
        let Some(since) = self.inline_since else { return report };
        let report = report.warn_if_unordered(self.event());
        match since.elapsed() {
            took if took >= SLOW => report.log(
                Level::Warning,
                format!(
                    "{} took {:.1} s, and the platform gives up at 10 s: \
                     make the receiver deferred, and run the handlers in a worker",
                    self.event(),
                    took.as_secs_f64(),
                ),
            ),
            _ => report,
        }
    }

    /// Records that the handlers returned, in the commit that claims the inbox's next event.
    pub(super) fn finish_and_next(&self, inbox: &Inbox) -> (Report, Option<Claim>) {
        let (recorded, next) = inbox.complete_and_next(&self.claim);
        (self.succeeded(recorded), next)
    }

    fn succeeded(&self, recorded: Result<()>) -> Report {
        let event = self.event();
        match recorded {
            Ok(()) => Report::of(if event.stale() { Outcome::Stale } else { Outcome::Handled }),
            Err(error) => Report::of(Outcome::Error(error.code())).log(
                Level::Error,
                format!("handled {event} but could not record it, so it may run again: {error}"),
            ),
        }
    }

    fn failed(&self, error: &str) -> Report {
        let (event, attempt) = (self.event(), self.claim.attempts());
        let (next, recorded) = match self.inline_since {
            Some(_) => ("the platform will try again".into(), self.claim.release()),
            None if self.claim.is_last_attempt() => {
                (format!("attempt {attempt} was the last, so it is dead"), self.claim.fail(error))
            }
            None => {
                (format!("attempt {attempt} will be followed by another"), self.claim.fail(error))
            }
        };
        let message = format!("a handler failed on {event}, and {next}: {}", failure_text(error));
        let report = Report::of(Outcome::HandlerFailed).log(Level::Error, message);
        match recorded {
            Ok(()) => report,
            Err(error) => report.log(Level::Error, format!("could not release {event}: {error}")),
        }
    }
}

/// A handler's error often quotes the event, so it is escaped as the event's own text is.
pub(super) fn failure_text(error: &str) -> String {
    format!("{:?}", error.chars().take(500).collect::<String>())
}
