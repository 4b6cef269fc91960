//! Raises the core's errors as the exceptions of `_errors.py`.

use fiscalhook::{Error, ErrorClass};
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Failure>;

/// Runs store I/O, while other threads run Python.
pub fn blocking<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> fiscalhook::Result<T> + Send,
) -> fiscalhook::Result<T> {
    py.detach(|| bridge::guard(work))
}

/// Lets `?` and `bridge::guard` carry the core's errors and Python's own alike.
pub enum Failure {
    Core(Error),
    Python(PyErr),
}

/// Separates the core's errors, which a receiver answers with a reply, from Python's, which it raises.
pub fn split<T>(result: Result<T>) -> PyResult<fiscalhook::Result<T>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Core(error)) => Ok(Err(error)),
        Err(Failure::Python(error)) => Err(error),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Core(error) => {
                Python::attach(|py| exception(py, &error).map_or_else(|e| e, PyErr::from_value))
            }
            Failure::Python(error) => error,
        }
    }
}

/// The exception for a misuse that only Python allows.
#[pyfunction]
pub fn config_error(py: Python<'_>, message: String) -> PyResult<Bound<'_, PyAny>> {
    exception(py, &bridge::invalid_config(message))
}

#[pyfunction]
pub fn not_a_handler(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    exception(py, &bridge::not_a_handler())
}

pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let class = match error.class() {
        ErrorClass::Verification => "VerificationError",
        ErrorClass::Config => "ConfigError",
        ErrorClass::Store => "StoreError",
        _ => "FiscalhookError",
    };
    let arguments = (error.to_string(), error.code().as_str(), error.http_status());
    py.import("fiscalhook._errors")?.call_method1(class, arguments)
}
