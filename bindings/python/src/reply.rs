//! `Reply`.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::native;

/// The HTTP response to a delivery. It tells the sender the outcome and nothing more.
#[pyclass(frozen, eq, module = "fiscalhook")]
#[derive(PartialEq)]
pub struct Reply(pub fiscalhook::Reply);

#[pymethods]
impl Reply {
    /// The HTTP status.
    #[getter]
    fn status(&self) -> u16 {
        self.0.status()
    }

    /// What became of the delivery, such as `handled`, or an error's code.
    #[getter]
    fn outcome(&self) -> String {
        self.0.outcome().to_string()
    }

    /// The response's headers.
    #[getter]
    fn headers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.headers().iter().copied().into_py_dict(py)
    }

    /// The response's body, `{"outcome":"…"}`.
    #[getter]
    fn body(&self) -> Vec<u8> {
        self.0.body().into_bytes()
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["status", "outcome"])
    }
}
