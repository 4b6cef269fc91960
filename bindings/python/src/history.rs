//! `HistoryEntry`.

use pyo3::prelude::*;

use crate::convert::native;

/// One event in a note's history.
#[pyclass(frozen, module = "fiscalhook")]
pub struct HistoryEntry(pub fiscalhook::HistoryEntry);

#[pymethods]
impl HistoryEntry {
    /// The event's id.
    #[getter]
    fn id(&self) -> &str {
        &self.0.id
    }

    /// The provider's own name for its type.
    #[getter]
    fn r#type(&self) -> &str {
        &self.0.r#type
    }

    /// What it reported.
    #[getter]
    fn kind(&self) -> &str {
        self.0.kind.as_str()
    }

    /// What became of it, such as "handled", "stale" or "dead".
    #[getter]
    fn outcome(&self) -> &str {
        self.0.outcome.as_str()
    }

    /// When it arrived.
    #[getter]
    fn at<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        native::datetime(py, self.0.at)
    }

    /// The account that it was received for.
    #[getter]
    fn account(&self) -> Option<&str> {
        self.0.account.as_deref()
    }

    /// How many times it was claimed for its handlers.
    #[getter]
    fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// What its last failure reported, even if it was handled afterwards.
    #[getter]
    fn error(&self) -> Option<&str> {
        self.0.error.as_deref()
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["id", "type", "kind", "outcome", "at", "account", "attempts", "error"])
    }
}
