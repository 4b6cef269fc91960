//! Reads arguments. Whether a value is acceptable is for the core to say.

use std::borrow::Cow;
use std::path::PathBuf;

use fiscalhook::Timestamp;
use pyo3::exceptions::PyBaseException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyDateTime, PyFrozenSet, PyList, PyMemoryView, PySet, PyString, PyTuple,
};

use crate::error::Result;

/// The text of a `str`, unless it has a lone surrogate, which UTF-8 cannot hold.
pub fn as_text<'a>(value: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    value.cast::<PyString>().ok()?.to_str().ok()
}

pub fn text<'a>(name: &str, value: &'a Bound<'_, PyAny>) -> Result<&'a str> {
    Ok(as_text(value).ok_or_else(|| bridge::wrong_type(name, "text"))?)
}

pub fn optional_text<'a>(
    name: &str,
    value: Option<&'a Bound<'_, PyAny>>,
) -> Result<Option<&'a str>> {
    value.map(|value| text(name, value)).transpose()
}

/// Only a `bool` will do: the text "false" from an environment variable is truthy.
pub fn flag(name: &str, value: &Bound<'_, PyAny>) -> Result<bool> {
    Ok(value.extract().map_err(|_| bridge::wrong_type(name, "True or False"))?)
}

/// Text or a path. Anything else is no store, and gets the message that lists the forms.
pub fn store(value: &Bound<'_, PyAny>) -> String {
    let path = value.extract::<PathBuf>().unwrap_or_default();
    path.into_os_string().into_string().unwrap_or_default()
}

pub fn store_options(
    namespace: Option<&Bound<'_, PyAny>>,
    lease: Option<&Bound<'_, PyAny>>,
    retention: Option<&Bound<'_, PyAny>>,
    max_attempts: Option<&Bound<'_, PyAny>>,
) -> Result<bridge::StoreArguments> {
    Ok(bridge::StoreArguments {
        namespace: optional_text("namespace", namespace)?.map(str::to_owned),
        lease: lease.map(number),
        retention: retention.map(number),
        max_attempts: max_attempts.map(number),
    })
}

/// An exception as `Type: message`, or anything else as its text.
pub fn failure(value: &Bound<'_, PyAny>) -> String {
    if value.is_instance_of::<PyBaseException>() {
        return PyErr::from_value(value.clone()).to_string();
    }
    value.to_string()
}

/// A provider's name or an environment's. Anything but text gets the message that lists them.
pub fn name<'a>(value: &'a Bound<'_, PyAny>) -> &'a str {
    as_text(value).unwrap_or_default()
}

/// NaN stands for anything that is not a number.
pub fn number(value: &Bound<'_, PyAny>) -> f64 {
    if value.is_instance_of::<PyBool>() { f64::NAN } else { value.extract().unwrap_or(f64::NAN) }
}

/// The caller's `now`, or else the [`clock`], in whole seconds.
pub fn now(py: Python<'_>, value: Option<&Bound<'_, PyAny>>) -> Result<i64> {
    Ok(bridge::now(Some(value.map_or_else(|| clock(py), |now| Ok(number(now)))?))?)
}

/// Looks up `time.time` on each call, since that is what freezegun and its like replace.
pub fn clock(py: Python<'_>) -> PyResult<f64> {
    static TIME: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let time = TIME.get_or_try_init(py, || py.import("time").map(Bound::unbind))?;
    time.bind(py).call_method0(intern!(py, "time"))?.extract()
}

/// An aware `datetime`, RFC 3339 text or Unix seconds.
pub fn time(name: &str, value: &Bound<'_, PyAny>) -> Result<Timestamp> {
    if value.is_instance_of::<PyDateTime>() {
        return Ok(bridge::time_text(name, text(name, &value.call_method0("isoformat")?)?)?);
    }
    Ok(match value.cast::<PyString>() {
        Ok(text) => bridge::time_text(name, &text.to_string_lossy())?,
        Err(_) => bridge::time(name, number(value))?,
    })
}

/// An unset secret reads as an empty one, which the core drops or refuses.
pub fn secret<'a>(value: &'a Bound<'_, PyAny>) -> Result<&'a str> {
    if value.is_none() {
        return Ok("");
    }
    Ok(as_text(value).ok_or_else(bridge::secret_not_text)?)
}

/// One secret or several. Not just any iterable will do: a mapping's keys are no secrets.
pub fn secrets<'py>(value: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if is_list(value) || value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>() {
        return value.try_iter()?.collect();
    }
    Ok(vec![value.clone()])
}

/// The text of each of [`secrets`].
pub fn secret_texts<'a>(secrets: &'a [Bound<'_, PyAny>]) -> Result<Vec<&'a str>> {
    secrets.iter().map(secret).collect()
}

/// Borrows `bytes` and `str`. Any other buffer is copied, since it could change while it is read.
pub fn body<'a>(value: &'a Bound<'_, PyAny>) -> Result<Cow<'a, [u8]>> {
    if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(bytes.as_bytes().into());
    }
    if value.is_instance_of::<PyString>() {
        let unencodable =
            || bridge::wrong_type("the body", "bytes, or text with no lone surrogate");
        return Ok(as_text(value).ok_or_else(unencodable)?.as_bytes().into());
    }
    let view = PyMemoryView::from(value).map_err(|_| bridge::body_not_raw())?;
    Ok(view.call_method0("tobytes")?.extract::<Vec<u8>>()?.into())
}

pub fn identifier<'a>(value: &'a Bound<'_, PyAny>) -> Result<Cow<'a, str>> {
    Ok(value.cast::<PyString>().map_err(|_| bridge::identifier_not_text())?.to_string_lossy())
}

pub fn is_list(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}
