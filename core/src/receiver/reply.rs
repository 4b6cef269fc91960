//! What a receiver answers.

use crate::Outcome;

/// The HTTP response to a delivery. It tells the sender the outcome and nothing more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(super) outcome: Outcome,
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
