//! How a request is authenticated and signed: one file for each scheme.
//!
//! A scheme knows nothing of providers or events. A provider picks one and names its headers.

pub(crate) mod body_hmac;
pub(crate) mod standard_webhooks;
pub(crate) mod timestamped;
pub(crate) mod token;

use std::borrow::Cow;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::{Error, ErrorCode, Result};

/// The most headers that a scheme may name.
pub(crate) const MAX_HEADERS: usize = 3;

/// A real signature header is 80 bytes. This leaves room for dozens of signatures, and bounds the
/// work that an unauthenticated request can ask for.
pub(crate) const MAX_HEADER_BYTES: usize = 4096;

/// The ways in which a request can be authenticated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemeKind {
    /// An HMAC of the time and the body, in one header.
    Timestamped,
    /// A static token.
    Token,
    /// An HMAC of the body alone.
    BodyHmac,
    /// An HMAC of an id, the time and the body, in three headers.
    StandardWebhooks,
}

/// A way to authenticate a request.
pub(crate) trait Scheme: Sync {
    fn kind(&self) -> SchemeKind;

    /// The headers that a request must have. The first holds the signature.
    fn headers(&self) -> &[&'static str];

    /// Prepares a key from these very bytes, even if there are none.
    fn raw_key(&self, bytes: &[u8]) -> Secret;

    /// Prepares a key from a trimmed secret that is not blank. Usually the text is the key.
    fn key(&self, secret: &str) -> Result<Secret> {
        Ok(self.raw_key(secret.as_bytes()))
    }
}

/// One secret, ready for its scheme to use. It must be wiped when it is dropped.
pub(crate) trait Key: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Checks a request in constant time, and returns the Unix time that was signed, if any.
    ///
    /// `headers` has a value for each of [`Scheme::headers`], neither blank nor too long. A
    /// verifier tries its next key only after [`SignatureMismatch`](crate::ErrorCode::SignatureMismatch).
    fn verify(&self, body: &[u8], headers: &[Cow<'_, [u8]>]) -> Result<Option<i64>>;

    /// Returns a value for each of [`Scheme::headers`].
    fn sign(&self, event_id: &str, body: &[u8], now: i64) -> Vec<String>;
}

/// A prepared key, which never prints.
#[derive(Clone)]
pub(crate) struct Secret(pub Arc<dyn Key>);

impl Secret {
    /// Prepares each secret that is not blank, which may leave none. A blank one is dropped
    /// because anyone can sign with an empty key.
    pub fn list(
        scheme: &dyn Scheme,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Self>> {
        let mut secrets = Vec::new();
        for text in texts {
            let text = trim_secret(text.as_ref());
            if !text.is_empty() {
                secrets.push(scheme.key(text)?);
            }
        }
        Ok(secrets)
    }

    pub fn required(scheme: &dyn Scheme, text: &str) -> Result<Self> {
        Self::list(scheme, [text])?.pop().ok_or_else(Self::missing)
    }

    pub fn missing() -> Error {
        Error::config(
            "the secret is empty or unset: pass the endpoint's secret or token, \
             and check that its environment variable reaches this process",
        )
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Reads a signed time. Any 18 digits fit an `i64`.
fn unix_time(digits: &[u8]) -> Option<i64> {
    let is_time = (1..=18).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    is_time.then(|| digits.iter().fold(0, |time, digit| time * 10 + i64::from(digit - b'0')))
}

pub(crate) fn malformed(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorCode::MalformedSignature, message)
}

/// Drops what a file or a variable adds around a secret. That includes control characters, because
/// HMAC treats a key of NULs as the empty key.
pub fn trim_secret(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}')
}
