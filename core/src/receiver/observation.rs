//! What a receiver saw happen, and the log line for it. Every line of a receiver is written here.

use std::fmt::Display;
use std::time::Duration;

use super::reply::Reply;
use crate::{Error, ErrorClass, Event, Outcome, Provider};

/// One thing that happened to a delivery, to an attempt, or to a worker.
#[derive(Debug)]
pub struct Observation {
    /// The receiver's provider.
    pub provider: Provider,
    /// Whose delivery it is, where there are accounts.
    pub account: Option<String>,
    /// `None` for a request that was not verified, and for news of the store.
    pub event: Option<Event>,
    /// Which attempt of a worker this is, from 1.
    pub attempt: Option<u32>,
    /// What happened.
    pub finding: Finding,
}

/// What an [`Observation`] found.
#[derive(Debug)]
pub enum Finding {
    /// Each delivery and each attempt has exactly one of these.
    Ending(Ending),
    /// It may have these besides. They do not change its outcome.
    Problem(Problem),
}

/// How a delivery or an attempt ended.
#[derive(Debug)]
pub enum Ending {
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
    /// The handlers returned, but the store did not record it.
    NotRecorded(Error),
}

/// What follows a handler's failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    /// The platform sends the event again.
    ByPlatform,
    /// A worker tries again after a back-off.
    ByWorker,
    /// Nothing: the event is dead.
    Never,
}

/// Something that an operator should know of.
#[derive(Debug)]
pub enum Problem {
    /// A late event of this note may not be seen to be stale, for the given reason.
    Unordered(String),
    /// An inline delivery took so long that the platform may have given up.
    Slow(Duration),
    /// The store did not record a handler's failure, so the event is held until its lease ends.
    NotReleased(Error),
    /// A worker could not use the store, and will try again.
    Outage(Error),
    /// The store's files were deleted or replaced while it was in use.
    StoreChanged(String),
    /// A stored event is dead, though no handler failed on it. It is damaged, or its last attempt
    /// was never reported.
    Buried(String),
}

/// How the user's code failed.
#[derive(Debug, Clone)]
pub struct Failure {
    /// The error as text. It is stored with a deferred event, and escaped for the log.
    pub message: String,
    /// The host's stack trace, if any, already escaped. It is appended to the log line as it is.
    pub trace: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, trace: String::new() }
    }
}

impl Failure {
    /// A handler's error often quotes the event, so it is escaped as the event's own text is.
    fn for_log(&self) -> String {
        format!("{:?}{}", self.message.chars().take(500).collect::<String>(), self.trace)
    }
}

impl Ending {
    /// The outcome, with the status that a delivery gets for it.
    pub fn reply(&self) -> Reply {
        Reply::new(match self {
            Self::NotTaken(error) | Self::NotRecorded(error) => return Reply::of_error(error),
            Self::Ordinary(outcome) => *outcome,
            Self::LookupFailed(_) | Self::HandlerFailed(..) => Outcome::HandlerFailed,
            Self::Handshake | Self::OtherEnvironment | Self::NoHandler | Self::SetAside => {
                Outcome::Ignored
            }
            Self::InProgress => Outcome::InProgress,
        })
    }
}

impl Observation {
    /// The line for the host's logger. An ordinary ending has none.
    pub fn log(&self) -> Option<Log> {
        let event: &dyn Display = self.event.as_ref().map_or(&"an event", |event| event);
        let (level, message) = match &self.finding {
            Finding::Ending(ending) => ending_line(ending, event, self.attempt.unwrap_or(1))?,
            Finding::Problem(problem) => problem_line(problem, event, self.provider),
        };
        Some(Log { level, message })
    }
}

fn ending_line(ending: &Ending, event: &dyn Display, attempt: u32) -> Option<(Level, String)> {
    Some(match ending {
        Ending::Ordinary(_) => return None,
        // Anyone on the internet can cause a refusal, so it should page nobody.
        Ending::NotTaken(error) if error.class() == ErrorClass::Verification => {
            (Level::Warning, format!("refused a delivery ({}): {error}", error.code()))
        }
        Ending::NotTaken(error) => {
            (Level::Error, format!("could not take a delivery ({}): {error}", error.code()))
        }
        Ending::LookupFailed(failure) => (
            Level::Error,
            format!(
                "could not look up an account or its secret or environment: {}",
                failure.for_log()
            ),
        ),
        Ending::Handshake => (Level::Info, "answered the test of a new webhook".into()),
        Ending::OtherEnvironment => {
            (Level::Info, format!("ignored {event}: it is of the other environment"))
        }
        Ending::NoHandler => (Level::Info, format!("ignored {event}: it has no handler")),
        Ending::SetAside => (Level::Info, format!("set aside {event}: it has no handler")),
        Ending::InProgress => {
            (Level::Info, format!("put off {event}: it or its note is being handled elsewhere"))
        }
        Ending::HandlerFailed(failure, retry) => {
            let next = match retry {
                Retry::ByPlatform => "the platform will try again".into(),
                Retry::ByWorker => format!("attempt {attempt} will be followed by another"),
                Retry::Never => format!("attempt {attempt} was the last, so it is dead"),
            };
            (
                Level::Error,
                format!("a handler failed on {event}, and {next}: {}", failure.for_log()),
            )
        }
        Ending::NotRecorded(error) => (
            Level::Error,
            format!("handled {event} but could not record it, so it may run again: {error}"),
        ),
    })
}

fn problem_line(problem: &Problem, event: &dyn Display, provider: Provider) -> (Level, String) {
    match problem {
        Problem::Unordered(why) => (Level::Warning, format!("{event} cannot be ordered: {why}")),
        Problem::Slow(took) => (
            Level::Warning,
            format!(
                "{event} took {:.1} s, and the platform gives up at {} s: \
                 make the receiver deferred, and run the handlers in a worker",
                took.as_secs_f64(),
                provider.spec().rules.time_limit,
            ),
        ),
        Problem::NotReleased(error) => {
            (Level::Error, format!("could not release {event}: {error}"))
        }
        Problem::Outage(error) => (Level::Error, format!("the worker is waiting: {error}")),
        Problem::StoreChanged(warning) => (Level::Error, warning.clone()),
        Problem::Buried(error) => (Level::Error, format!("{event} is dead: {error:?}")),
    }
}

/// One line for the host's logger. Any text from an event or a handler in it is escaped.
#[derive(Debug)]
pub struct Log {
    /// How much it matters.
    pub level: Level,
    /// The line.
    pub message: String,
}

/// A log line's level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Nothing is wrong, but someone may wonder why no handler ran.
    Info,
    /// Worth a look.
    Warning,
    /// Something failed on this side.
    Error,
}

impl Level {
    /// `info`, `warning` or `error`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}
