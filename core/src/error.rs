//! The one error type, and the codes that every language shares.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a stable [`ErrorCode`] and a message that names the cause.
///
/// No message holds a secret, a password or the expected signature.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: ErrorCode,
    status: u16,
    message: Cow<'static, str>,
    /// The store was reached and said no, as to a wrong password, so waiting will not help.
    pub(crate) is_refusal: bool,
}

impl Error {
    /// What went wrong, for programs to match on.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// Whose problem this is.
    pub fn class(&self) -> ErrorClass {
        self.code.facts().2
    }

    /// The status with which a receiver should answer.
    pub fn http_status(&self) -> u16 {
        self.status
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn with_refusal(self, is_refusal: bool) -> Self {
        Self { is_refusal, ..self }
    }

    pub(crate) fn new(code: ErrorCode, message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self { code, status: code.http_status(), message, is_refusal: false }
    }

    pub(crate) fn config(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorCode::InvalidConfig, message)
    }
}

/// Runs `work`, and turns a panic into an `internal_error` instead of ending the host process.
pub fn guard<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(panicked(panic_message(&*panic)).into()))
}

/// The error for a panic with this message.
pub fn panicked(message: &str) -> Error {
    Error::new(ErrorCode::InternalError, format!("this is a bug in fiscalhook: {message}"))
}

/// What a caught panic said.
pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref().copied()).unwrap_or("a panic")
}

/// The groups of errors. Each is an exception class in Python, Node and PHP.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorClass {
    /// The request is not a delivery that should be accepted.
    Verification,
    /// The calling program or its configuration is wrong.
    Config,
    /// The store could not do its part. Trying again later may work.
    Store,
    /// None of the above.
    Other,
}

/// The stable name of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The body is over the size limit.
    BodyTooLarge,
    /// The header with the signature or the token is absent or blank.
    MissingSignature,
    /// The signature header is not in its scheme's form, or is over 4 KiB.
    MalformedSignature,
    /// No secret produces this signature for this body, or is this token.
    SignatureMismatch,
    /// Authentic, but signed too long ago.
    TimestampTooOld,
    /// Authentic, but signed too far in the future.
    TimestampTooNew,
    /// Authentic, but not this provider's envelope.
    InvalidPayload,
    /// There is no secret for the request's account.
    UnknownAccount,
    /// An argument or a setting cannot be used.
    InvalidConfig,
    /// The body was parsed before it was verified.
    BodyNotRaw,
    /// The store did not answer, or could not commit.
    StoreUnavailable,
    /// The claim is over, or someone else took it over.
    LeaseLost,
    /// The text is not a valid CNPJ or access key.
    InvalidIdentifier,
    /// A fault in fiscalhook itself, or in the system under it.
    InternalError,
}

impl ErrorCode {
    /// The code as every language spells it, such as `signature_mismatch`.
    pub fn as_str(self) -> &'static str {
        self.facts().0
    }

    pub(crate) fn http_status(self) -> u16 {
        self.facts().1
    }

    fn facts(self) -> (&'static str, u16, ErrorClass) {
        use ErrorClass::{Config, Other, Store, Verification};
        match self {
            Self::BodyTooLarge => ("body_too_large", 413, Verification),
            Self::MissingSignature => ("missing_signature", 401, Verification),
            Self::MalformedSignature => ("malformed_signature", 401, Verification),
            Self::SignatureMismatch => ("signature_mismatch", 401, Verification),
            Self::TimestampTooOld => ("timestamp_too_old", 401, Verification),
            Self::TimestampTooNew => ("timestamp_too_new", 401, Verification),
            Self::InvalidPayload => ("invalid_payload", 400, Verification),
            Self::UnknownAccount => ("unknown_account", 401, Verification),
            Self::InvalidConfig => ("invalid_config", 500, Config),
            Self::BodyNotRaw => ("body_not_raw", 500, Config),
            Self::StoreUnavailable => ("store_unavailable", 503, Store),
            Self::LeaseLost => ("lease_lost", 503, Store),
            Self::InvalidIdentifier => ("invalid_identifier", 400, Other),
            Self::InternalError => ("internal_error", 500, Other),
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
