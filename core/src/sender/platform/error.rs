//! Why the sender did not do what it was asked.

use crate::Error;

/// The result of a [`Sender`](super::Sender)'s methods.
pub(super) type Result<T> = std::result::Result<T, SenderError>;

/// A refusal or a failure. After any but [`Other`](Self::Other), nothing was stored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SenderError {
    /// A value cannot be used.
    #[error("{field}: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// `account`, an [`Endpoint`](super::Endpoint)'s field, `body`, or a key of the envelope.
        field: &'static str,
        /// What is wrong with it. Any of the caller's text in here is escaped.
        reason: String,
    },
    /// This account has no such endpoint or delivery.
    #[error("this account has no such endpoint or delivery")]
    NotFound,
    /// The account already has this many endpoints, which is the provider's limit.
    #[error("an account can have at most {0} endpoints")]
    EndpointLimit(usize),
    /// The store is unavailable, or the sender's own settings are wrong.
    #[error(transparent)]
    Other(#[from] Error),
}

pub(super) fn invalid(field: &'static str, reason: impl ToString) -> SenderError {
    SenderError::Invalid { field, reason: reason.to_string() }
}
