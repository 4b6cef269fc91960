//! `Verifier`.

use bridge::guard;
use pyo3::prelude::*;

use crate::convert::argument;
use crate::convert::headers::HeaderReader;
use crate::error::Result;
use crate::event::Event;

/// Checks the deliveries of one provider, such as "emissornfe".
///
/// `secrets` is one secret, or a list during a rotation; unset and empty ones are dropped.
/// `tolerance` is how far the signing time may be from now, 300 seconds unless given.
/// `max_body` is the largest body, 4 MiB unless given.
/// `header` names the header of a provider that sends a token. PlugNotas needs it.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Verifier {
    core: fiscalhook::Verifier,
    headers: HeaderReader,
}

#[pymethods]
impl Verifier {
    #[new]
    #[pyo3(signature = (provider, secrets, *, tolerance=None, max_body=None, header=None))]
    fn new(
        provider: &Bound<'_, PyAny>,
        secrets: &Bound<'_, PyAny>,
        tolerance: Option<&Bound<'_, PyAny>>,
        max_body: Option<&Bound<'_, PyAny>>,
        header: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        guard(|| {
            let secrets = argument::secrets(secrets)?;
            let core = bridge::verifier(
                argument::name(provider),
                secrets.iter().map(argument::secret).collect::<Result<Vec<_>>>()?,
                tolerance.map(argument::number),
                max_body.map(argument::number),
                argument::optional_text("header", header)?,
            )?;
            let headers = HeaderReader::new(provider.py(), bridge::header_names(&core));
            Ok(Self { core, headers })
        })
    }

    /// Verifies a delivery and returns its event, or raises `VerificationError`.
    ///
    /// `body` is the bytes as they arrived. `headers` is whatever the framework has, or the
    /// signature header's value. `now` is Unix seconds.
    #[pyo3(signature = (body, headers, *, now=None))]
    fn verify(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        now: Option<&Bound<'_, PyAny>>,
    ) -> Result<Event> {
        guard(|| {
            let now = argument::now(body.py(), now)?;
            let (body, headers) = (argument::body(body)?, self.headers.scan(headers)?);
            Ok(self.core.verify_at(body, headers, now)?.into())
        })
    }

    /// Runs the checks of `verify` without reading the body as JSON.
    #[pyo3(signature = (body, headers, *, now=None))]
    fn verify_signature(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        now: Option<&Bound<'_, PyAny>>,
    ) -> Result<()> {
        guard(|| {
            let now = argument::now(body.py(), now)?;
            let (body, headers) = (argument::body(body)?, self.headers.scan(headers)?);
            Ok(self.core.verify_signature_at(body, headers, now)?)
        })
    }

    fn __repr__(&self) -> String {
        format!("<fiscalhook.Verifier for {}>", self.core.provider())
    }
}
