//! `sign` and `RetrySchedule`.

use bridge::guard;
use fiscalhook::Provider;
use pyo3::prelude::*;

use crate::convert::argument;
use crate::error::Result;

/// Signs a body and returns the header value "t=…,v1=…". `now` is Unix seconds.
#[pyfunction]
#[pyo3(signature = (secret, body, *, now=None))]
pub fn sign(
    secret: &Bound<'_, PyAny>,
    body: &Bound<'_, PyAny>,
    now: Option<&Bound<'_, PyAny>>,
) -> Result<String> {
    guard(|| {
        let now = argument::now(body.py(), now)?;
        let (secret, body) = (argument::secret(secret)?, argument::body(body)?);
        Ok(fiscalhook::sign_at(secret, body, now)?)
    })
}

/// A provider's fixed waits between attempts at delivery.
#[pyclass(frozen, module = "fiscalhook")]
pub struct RetrySchedule(Provider);

#[pymethods]
impl RetrySchedule {
    #[new]
    fn new(provider: &Bound<'_, PyAny>) -> Result<Self> {
        guard(|| {
            bridge::retry_schedule(argument::name(provider))?;
            Ok(Self(argument::name(provider).parse()?))
        })
    }

    /// How many attempts a delivery gets, the first included.
    #[getter]
    fn max_attempts(&self) -> u32 {
        fiscalhook::RetrySchedule::new(self.0).max_attempts()
    }

    /// Seconds to wait after this attempt fails, or None once all are spent. The first is 1.
    fn delay_after(&self, attempt: &Bound<'_, PyAny>) -> Result<Option<u32>> {
        let schedule = fiscalhook::RetrySchedule::new(self.0);
        guard(|| Ok(bridge::delay_after(schedule, argument::number(attempt))?))
    }

    fn __repr__(&self) -> String {
        format!("RetrySchedule('{}')", self.0)
    }
}
