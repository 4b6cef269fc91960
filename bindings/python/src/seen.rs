//! The statements of `first_time`, which `_first_time.py` runs.

use bridge::guard;
use fiscalhook::Dialect;
use pyo3::prelude::*;

use crate::convert::argument;
use crate::error::{Result, exception};
use crate::event::Event;

/// The statement that creates `fiscalhook_seen`, for your own migration. `dialect` is "sqlite",
/// "postgres", "mysql" or "mariadb".
#[pyfunction]
pub fn first_time_schema(dialect: &Bound<'_, PyAny>) -> Result<&'static str> {
    Ok(argument::as_text(dialect).unwrap_or_default().parse::<Dialect>()?.schema())
}

#[pyfunction]
pub fn first_time_insert(
    dialect: &str,
    placeholder: &str,
    event: &Bound<'_, PyAny>,
    scope: &Bound<'_, PyAny>,
) -> Result<(String, [String; 2])> {
    guard(|| {
        let (event, scope) = (Event::core(event)?, argument::text("scope", scope)?);
        Ok(bridge::first_time_insert(
            dialect.parse()?,
            [placeholder; 2],
            event,
            scope,
            Default::default(),
        )?)
    })
}

#[pyfunction]
pub fn outside_transaction(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    exception(py, &bridge::outside_transaction())
}
