//! What became of a delivery.

use std::fmt;

use crate::{ErrorCode, Event};

/// What became of a delivery. Only an event that is finished, durably stored or unwanted gets 200.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The handlers returned, and that is recorded.
    Handled,
    /// The event is committed to the inbox.
    Queued,
    /// It was already done, or its body is already in the inbox.
    Duplicate,
    /// A later state of its note was seen, so only the handlers that take stale events ran.
    Stale,
    /// It is of the other environment, or has no handler. A resend is considered afresh.
    Ignored,
    /// Someone else holds the event or its note, and may yet fail.
    InProgress,
    /// A handler failed, and the event is free for the platform's next attempt.
    HandlerFailed,
    /// A handler asked for the event to come again later.
    RetryLater,
    /// The delivery was refused, or could not be recorded.
    Error(ErrorCode),
}

impl Outcome {
    /// The outcome as every language spells it. An error's is its code.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Handled => "handled",
            Self::Queued => "queued",
            Self::Duplicate => "duplicate",
            Self::Stale => "stale",
            Self::Ignored => "ignored",
            Self::InProgress => "in_progress",
            Self::HandlerFailed => "handler_failed",
            Self::RetryLater => "retry_later",
            Self::Error(code) => code.as_str(),
        }
    }

    /// Of an event that a store had no need of. A query is told if its note is further on.
    pub(crate) fn of_repeat(event: &Event) -> Self {
        if event.is_query() && event.stale() { Self::Stale } else { Self::Duplicate }
    }

    pub(crate) fn http_status(self) -> u16 {
        match self {
            Self::Handled | Self::Queued | Self::Duplicate | Self::Stale | Self::Ignored => 200,
            Self::InProgress | Self::RetryLater => 503,
            Self::HandlerFailed => 500,
            Self::Error(code) => code.http_status(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
