//! How a request is authenticated and signed: one file for each scheme.
//!
//! A scheme knows nothing of providers or events. A provider picks one and names its headers.

pub(crate) mod timestamped;

use std::borrow::Cow;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::{Error, Result};

/// The most headers that a scheme may name.
pub(crate) const MAX_HEADERS: usize = 3;

/// A real signature header is 80 bytes. This leaves room for dozens of signatures, and bounds the
/// work that an unauthenticated request can ask for.
pub(crate) const MAX_HEADER_BYTES: usize = 4096;

/// A way to authenticate a request.
pub(crate) trait Scheme: Sync {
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
    /// `headers` has a value that is not blank for each of [`Scheme::headers`]. A verifier tries
    /// its next key only after [`SignatureMismatch`](crate::ErrorCode::SignatureMismatch).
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
            "the secret is empty or unset: pass the endpoint's whsec_ secret, \
             and check that its environment variable reaches this process",
        )
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Drops what a file or a variable adds around a secret. That includes control characters, because
/// HMAC treats a key of NULs as the empty key.
pub fn trim_secret(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}')
}
