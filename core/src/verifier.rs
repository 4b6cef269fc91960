//! Turns a request into an authentic [`Event`], or says why it is not one.

use std::time::Duration;

use jiff::Timestamp;

use crate::signature::{Secret, Signature, check_window};
use crate::{Error, ErrorCode, Event, Headers, Provider, Result, clock};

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
    /// Both providers ask for five minutes.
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
        let secrets = Secret::list(secrets);
        if secrets.is_empty() {
            return Err(Secret::missing());
        }
        let checks = Checks::new(provider);
        Ok(Self { checks, secrets })
    }

    /// Sets how far the signing time may be from now, on either side. Zero means zero.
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
        self.checks.provider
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

/// A verifier less its secrets, which a receiver may look up for each request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Checks {
    pub provider: Provider,
    pub tolerance: Duration,
    pub max_body: usize,
}

impl Checks {
    pub fn new(provider: Provider) -> Self {
        Self {
            provider,
            tolerance: Verifier::DEFAULT_TOLERANCE,
            max_body: Verifier::DEFAULT_MAX_BODY,
        }
    }

    pub fn event(
        &self,
        secrets: &[Secret],
        body: &[u8],
        headers: &dyn Headers,
        now: i64,
    ) -> Result<Event> {
        let signed_at = self.signature(secrets, body, headers, now)?;
        Event::parse(self.provider, body, signed_at)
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
        clock::from_unix("now", now)?;
        self.size(body.len())?;
        let scan = headers.scan(self.provider);
        let signature = Signature::parse(scan.value()?)?;
        if !secrets.iter().any(|secret| signature.is_from(secret, body)) {
            return Err(Error::new(
                ErrorCode::SignatureMismatch,
                "the signature does not match: check that the secret is this endpoint's, whsec_ \
                 included, and that the body is the raw bytes, not JSON that was parsed and \
                 written again",
            ));
        }
        check_window(signature.seconds(), now, self.tolerance)
    }
}
