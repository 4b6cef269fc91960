//! `testing.delivery`.

use bridge::guard;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::{argument, json};
use crate::error::Result;

/// Makes a realistic signed delivery of a kind or an event type, and returns its body and headers.
///
/// `data` is laid over the sample's, under the provider's own field names, and may hold `Decimal`s
/// and aware `datetime`s. The same `id` twice makes a duplicate. `created_at` is an aware
/// `datetime`, Unix seconds or RFC 3339 text. `now` is the time of signing, in Unix seconds.
/// `header` names the header of a provider that sends a token.
#[pyfunction]
#[pyo3(signature = (provider, r#type, secret, *, data=None, id=None, created_at=None, now=None, header=None))]
#[expect(clippy::too_many_arguments, reason = "the last five are Python's keyword arguments")]
pub fn delivery<'py>(
    provider: &Bound<'py, PyAny>,
    r#type: &Bound<'py, PyAny>,
    secret: &Bound<'py, PyAny>,
    data: Option<&Bound<'py, PyAny>>,
    id: Option<&Bound<'py, PyAny>>,
    created_at: Option<&Bound<'py, PyAny>>,
    now: Option<&Bound<'py, PyAny>>,
    header: Option<&Bound<'py, PyAny>>,
) -> Result<(Vec<u8>, Bound<'py, PyDict>)> {
    guard(|| {
        let clock = argument::clock(provider.py())?;
        let created_at = match (created_at, now) {
            (Some(time), _) => Some(argument::time("created_at", time)?),
            // `now` is in whole seconds, which would not order two deliveries made in a row.
            (None, None) => Some(bridge::time("now", clock)?),
            (None, Some(_)) => None,
        };
        let delivery = bridge::delivery(
            argument::name(provider),
            argument::text("type", r#type)?,
            argument::secret(secret)?,
            bridge::DeliveryArguments {
                data: data.map(|data| json::write(data, 0)).transpose()?.as_deref(),
                id: argument::optional_text("id", id)?,
                created_at,
                now: Some(now.map_or(clock, argument::number)),
                header: argument::optional_text("header", header)?,
            },
        )?;
        Ok((delivery.body, delivery.headers.into_py_dict(provider.py())?))
    })
}
