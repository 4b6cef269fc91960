//! Builds Python's own types from the core's values.

use fiscalhook::Timestamp;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDateTime, PyDelta, PyType, PyTzInfo};

/// Counts from the epoch in integers, as `fromtimestamp` would round through a float.
pub fn datetime(py: Python<'_>, time: Timestamp) -> PyResult<Bound<'_, PyAny>> {
    const DAY: i64 = 86_400;
    static EPOCH: PyOnceLock<Py<PyDateTime>> = PyOnceLock::new();
    let epoch = EPOCH.get_or_try_init(py, || {
        PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, Some(&*PyTzInfo::utc(py)?)).map(Bound::unbind)
    })?;
    let (days, seconds) = (time.as_second() / DAY, time.as_second() % DAY);
    let microseconds = (time.as_millisecond() % 1000) * 1000;
    epoch.bind(py).add(PyDelta::new(py, days as i32, seconds as i32, microseconds as i32, true)?)
}

pub fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

/// Writes `Name(field=value, …)`. Python's `repr` escapes the sender's text, and a field that is
/// `None` is left out.
pub fn repr(object: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<String> {
    let mut shown = Vec::new();
    for field in fields {
        let value = object.getattr(field)?;
        if !value.is_none() {
            shown.push(format!("{field}={}", value.repr()?));
        }
    }
    Ok(format!("{}({})", object.get_type().name()?, shown.join(", ")))
}
