//! Every log line of a receiver.

use std::fmt::{Display, Write};

use super::report::{Ending, Failure, Finding, Problem, Report, Retry};
use crate::event::Quoted;
use crate::{ErrorClass, Provider};

impl Failure {
    /// A handler's error often quotes the event, so it is escaped as the event's own text is.
    fn for_log(&self) -> String {
        format!("{:?}", self.message.chars().take(500).collect::<String>())
    }
}

impl Report {
    /// The line for the host's logger. An ordinary ending has none.
    pub fn log(&self) -> Option<Log> {
        let event: &dyn Display = self.event.as_ref().map_or(&"an event", |event| event);
        let (level, mut message) = match &self.finding {
            Finding::Ending(ending) => ending_line(ending, event, self.attempt.unwrap_or(1))?,
            Finding::Problem(problem) => problem_line(problem, event, self.provider),
        };
        // An event names its own provider and account.
        if self.event.is_none() || matches!(self.finding, Finding::Ending(Ending::NotTaken(_))) {
            let account = self.account.as_deref().map(|it| format!(" account={}", Quoted(it)));
            let _ = write!(message, " [{}{}]", self.provider, account.unwrap_or_default());
        }
        if let Finding::Ending(Ending::LookupFailed(failure) | Ending::HandlerFailed(failure, _)) =
            &self.finding
        {
            message.push_str(&failure.trace);
        }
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
                Retry::ByCaller => "its note must be reconciled again".into(),
                Retry::ByWorker => format!("attempt {attempt} will be followed by another"),
                Retry::Never => format!("attempt {attempt} was the last, so it is dead"),
            };
            (
                Level::Error,
                format!("a handler failed on {event}, and {next}: {}", failure.for_log()),
            )
        }
        Ending::PutOff(Retry::Never) => {
            (Level::Error, format!("{event} is dead: its handler put it off for a day"))
        }
        Ending::PutOff(_) => (Level::Info, format!("put off {event}: its handler asked for that")),
        Ending::Buried(error) => {
            (Level::Error, format!("{event} is dead: {:?}", error.to_string()))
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
        Problem::NotInHistory(error) => {
            (Level::Warning, format!("could not add {event} to its note's history: {error}"))
        }
        Problem::Outage(error) => (Level::Error, format!("the worker is waiting: {error}")),
        Problem::StoreChanged(warning) => (Level::Error, warning.clone()),
        Problem::Overdue(lease) => (
            Level::Error,
            format!(
                "a handler of {event} is still running at the end of its {} s lease, so another \
                 worker may now take the event: give the handler a timeout, or a longer lease",
                lease.as_secs_f64(),
            ),
        ),
        Problem::QueuedInMemory => (
            Level::Warning,
            "events queued in \":memory:\" are lost when the process ends: use it only in tests"
                .into(),
        ),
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

impl Log {
    /// For a host whose worker got SIGTERM or SIGINT.
    pub fn of_signal(name: &str) -> Self {
        let message = format!(
            "the worker got {name}, and stops when its handlers have finished. \
             A second signal ends it at once"
        );
        Self { level: Level::Warning, message }
    }

    /// For a host whose observer threw.
    pub fn of_failed_observer(failure: &Failure) -> Self {
        let message = format!("an observer failed: {}{}", failure.for_log(), failure.trace);
        Self { level: Level::Error, message }
    }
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
