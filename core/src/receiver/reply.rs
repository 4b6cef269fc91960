//! What a receiver answers, and what it has to say about it.

use crate::{Error, ErrorClass, Event, Outcome};

/// The HTTP response to a delivery. It tells the sender the outcome and nothing more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    outcome: Outcome,
}

impl Reply {
    /// The HTTP status.
    pub fn status(self) -> u16 {
        self.outcome.http_status()
    }

    /// What became of the delivery.
    pub fn outcome(self) -> Outcome {
        self.outcome
    }

    /// The response's headers, by name and value.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        &[("Content-Type", "application/json")]
    }

    /// The response's body, `{"outcome":"…"}`.
    pub fn body(self) -> String {
        format!(r#"{{"outcome":"{}"}}"#, self.outcome)
    }
}

/// A reply, and the lines that the host should log with it.
#[derive(Debug)]
#[must_use]
pub struct Report {
    /// What to answer. A worker has nobody to answer.
    pub reply: Reply,
    /// Usually none.
    pub logs: Vec<Log>,
}

impl Report {
    pub(super) fn of(outcome: Outcome) -> Self {
        Self { reply: Reply { outcome }, logs: Vec::new() }
    }

    pub(super) fn log(mut self, level: Level, message: String) -> Self {
        self.logs.push(Log { level, message });
        self
    }

    /// Warns that a late event of this note may not be seen to be stale.
    pub(super) fn warn_if_unordered(self, event: &Event) -> Self {
        match event.why_unordered() {
            Some(why) => self.log(Level::Warning, format!("{event} cannot be ordered: {why}")),
            None => self,
        }
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        let code = error.code();
        // Anyone on the internet can cause a refusal, so it should page nobody.
        let (level, verb) = match error.class() {
            ErrorClass::Verification => (Level::Warning, "refused"),
            _ => (Level::Error, "could not take"),
        };
        Self::of(Outcome::Error(code)).log(level, format!("{verb} a delivery ({code}): {error}"))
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
