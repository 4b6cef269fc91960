//! Turns a request into an authentic [`Event`], or says why it is not one.

mod headers;

use std::time::Duration;

use jiff::Timestamp;

pub use self::headers::{HeaderScan, Headers};
use crate::event::mangled;
use crate::providers::HeaderNames;
use crate::scheme::{SchemeKind, Secret};
use crate::{Error, ErrorCode, Event, Provider, Result, clock};

/// Checks one provider's deliveries against an endpoint's secrets.
///
/// The checks run in a fixed order: size, header, signature, time, payload. So a time or payload
/// error is only ever reported for an authentic message.
#[derive(Debug, Clone)]
pub struct Verifier {
    checks: Checks,
    secrets: Vec<Secret>,
}

impl Verifier {
    /// Five minutes, as the providers ask.
    pub const DEFAULT_TOLERANCE: Duration = Duration::from_secs(300);

    /// 4 MiB, thousands of times a usual note.
    pub const DEFAULT_MAX_BODY: usize = 4 << 20;

    /// Takes one secret, or several during a rotation.
    ///
    /// Space around a secret is trimmed and blank ones are dropped. Having none left is
    /// [`ErrorCode::InvalidConfig`].
    pub fn new(
        provider: Provider,
        secrets: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        Self::with_names(HeaderNames::new(provider, None)?, secrets)
    }

    /// [`new`](Self::new) for a provider that sends a token, in a header whose name you chose.
    /// PlugNotas needs this.
    pub fn with_header(
        provider: Provider,
        secrets: impl IntoIterator<Item = impl AsRef<str>>,
        header: &str,
    ) -> Result<Self> {
        Self::with_names(HeaderNames::new(provider, Some(header))?, secrets)
    }

    fn with_names(
        names: HeaderNames,
        secrets: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let checks = Checks::new(names);
        let secrets = checks.secrets(secrets)?;
        if secrets.is_empty() {
            return Err(Secret::missing());
        }
        Ok(Self { checks, secrets })
    }

    /// Sets how far the signing time may be from now, on either side. Zero means zero. It has no
    /// effect where the provider signs no time.
    #[must_use]
    pub fn with_tolerance(mut self, tolerance: Duration) -> Self {
        self.checks.tolerance = tolerance;
        self
    }

    /// Sets the largest body to accept, in bytes.
    #[must_use]
    pub fn with_max_body(mut self, bytes: usize) -> Self {
        self.checks.max_body = bytes;
        self
    }

    /// The provider whose deliveries this verifier takes.
    pub fn provider(&self) -> Provider {
        self.checks.names.provider
    }

    pub(crate) fn names(&self) -> HeaderNames {
        self.checks.names
    }

    pub(crate) fn max_body(&self) -> usize {
        self.checks.max_body
    }

    /// Verifies a delivery and reads its event. `body` must be the bytes as they arrived.
    pub fn verify(&self, body: impl AsRef<[u8]>, headers: impl Headers) -> Result<Event> {
        self.verify_at(body, headers, clock::now())
    }

    /// [`verify`](Self::verify) at the given time, in Unix seconds.
    pub fn verify_at(
        &self,
        body: impl AsRef<[u8]>,
        headers: impl Headers,
        now: i64,
    ) -> Result<Event> {
        self.checks.event(&self.secrets, body.as_ref(), &headers, now)
    }

    /// Runs the checks of [`verify`](Self::verify) without reading the body as JSON.
    pub fn verify_signature(&self, body: impl AsRef<[u8]>, headers: impl Headers) -> Result<()> {
        self.verify_signature_at(body, headers, clock::now())
    }

    /// [`verify_signature`](Self::verify_signature) at the given time, in Unix seconds.
    pub fn verify_signature_at(
        &self,
        body: impl AsRef<[u8]>,
        headers: impl Headers,
        now: i64,
    ) -> Result<()> {
        self.checks.signature(&self.secrets, body.as_ref(), &headers, now)?;
        Ok(())
    }
}

/// A verifier's settings without its secrets, since a receiver may look those up for each request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Checks {
    pub names: HeaderNames,
    pub tolerance: Duration,
    pub max_body: usize,
}

impl Checks {
    pub fn new(names: HeaderNames) -> Self {
        Self { names, tolerance: Verifier::DEFAULT_TOLERANCE, max_body: Verifier::DEFAULT_MAX_BODY }
    }

    /// Prepares the secrets that are not blank, which may leave none.
    pub fn secrets(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Secret>> {
        Secret::list(self.names.provider.spec().scheme, texts)
    }

    pub fn event(
        &self,
        secrets: &[Secret],
        body: &[u8],
        headers: &dyn Headers,
        now: i64,
    ) -> Result<Event> {
        let signed_at = self.signature(secrets, body, headers, now)?;
        Event::parse(self.names.provider, body, signed_at).map_err(|it| blame_body(it, body))
    }

    pub fn size(&self, bytes: usize) -> Result<()> {
        if bytes <= self.max_body {
            return Ok(());
        }
        let limit = self.max_body;
        let message = format!("the body is over the limit of {limit} bytes, set by max_body");
        Err(Error::new(ErrorCode::BodyTooLarge, message))
    }

    fn signature(
        &self,
        secrets: &[Secret],
        body: &[u8],
        headers: &dyn Headers,
        now: i64,
    ) -> Result<Timestamp> {
        self.authenticate(secrets, body, headers, now).map_err(|it| self.names.provider.refusal(it))
    }

    /// Whether this is the empty, unsigned request with which the provider tests a new webhook.
    pub fn is_handshake(&self, body: &[u8], headers: &dyn Headers) -> bool {
        let is_missing = |error: Error| error.code() == ErrorCode::MissingSignature;
        self.names.provider.spec().rules.has_handshake
            && body.is_empty()
            && headers.scan(self.names).values().is_err_and(is_missing)
    }

    fn authenticate(
        &self,
        secrets: &[Secret],
        body: &[u8],
        headers: &dyn Headers,
        now: i64,
    ) -> Result<Timestamp> {
        let arrived_at = clock::from_unix("now", now)?;
        self.size(body.len())?;
        let scan = headers.scan(self.names);
        let values = scan.values()?;
        let mut refusal = None;
        for Secret(key) in secrets {
            match key.verify(body, values) {
                Ok(Some(signed)) => return check_window(signed, now, self.tolerance),
                Ok(None) => return Ok(arrived_at),
                Err(error) if error.code() == ErrorCode::SignatureMismatch => refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        Err(match refusal {
            None => Secret::missing(),
            // A token does not depend on the body.
            Some(error) if self.names.provider.scheme_kind() == SchemeKind::Token => error,
            Some(error) => blame_body(error, body),
        })
    }
}

/// The same error, with the real cause if that is a body that was lost or encoded on its way.
fn blame_body(error: Error, body: &[u8]) -> Error {
    match mangled(body) {
        Some(cause) => Error::new(error.code(), cause),
        None => error,
    }
}

/// Accepts a signing time at most `tolerance` from `now`, on either side. That stops a recorded
/// delivery from being replayed later.
fn check_window(signed: i64, now: i64, tolerance: Duration) -> Result<Timestamp> {
    let skew = signed.abs_diff(now);
    let tolerance = tolerance.as_secs();
    // Whatever the tolerance, a time past the year 9999 is too new.
    if let Ok(signed_at) = Timestamp::from_second(signed)
        && skew <= tolerance
    {
        return Ok(signed_at);
    }
    let (code, side, cause) = if signed < now {
        let cause =
            "it is a replay, it waited in a queue before it was verified, or a clock is wrong";
        (ErrorCode::TimestampTooOld, "ago", cause)
    } else {
        let cause = "a clock is wrong, or t is not in seconds";
        (ErrorCode::TimestampTooNew, "in the future", cause)
    };
    let message = format!(
        "the delivery was signed {skew} s {side} (t={signed}, now={now}) \
         and the tolerance is {tolerance} s: {cause}"
    );
    Err(Error::new(code, message))
}
