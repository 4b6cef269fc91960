//! What a receiver answers.

use crate::{Error, Outcome};

/// The HTTP response to a delivery. It tells the sender the outcome and nothing more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    outcome: Outcome,
    status: u16,
}

impl Reply {
    pub(super) fn new(outcome: Outcome) -> Self {
        Self { outcome, status: outcome.http_status() }
    }

    /// An error knows the status that its provider needs.
    pub(super) fn of_error(error: &Error) -> Self {
        Self { outcome: Outcome::Error(error.code()), status: error.http_status() }
    }

    /// The HTTP status.
    pub fn status(self) -> u16 {
        self.status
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
