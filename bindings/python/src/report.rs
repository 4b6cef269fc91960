//! What a receiver saw happen, for `_reports.py` to log and to give to observers.

use bridge::Log;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::exception;
use crate::event::Event;
use crate::task::failure;

/// A level's name, and the message.
type Line = (&'static str, String);

fn line(log: Log) -> Line {
    (log.level.as_str(), log.message)
}

pub fn log(py: Python<'_>, log: Log) -> PyResult<()> {
    py.import("fiscalhook._reports")?.call_method1("log", line(log)).map(drop)
}

#[pyclass(frozen, module = "fiscalhook._native")]
pub struct Report(pub bridge::Report);

#[pymethods]
impl Report {
    fn line(&self) -> Option<Line> {
        self.0.log().map(line)
    }

    /// What the user's code raised.
    fn raised<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        let error = self.0.observation()?.error?;
        Some(error.downcast_ref::<PyErr>()?.value(py).clone().into_any())
    }

    /// The fields of an `Observation`, if this is the end of a delivery or an attempt.
    fn observation<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(seen) = self.0.observation() else { return Ok(None) };
        let own_error = seen.error.as_ref().and_then(|error| error.downcast_ref());
        let error = own_error.map(|error| exception(py, error)).transpose()?;
        let fields = PyDict::new(py);
        fields.set_item("outcome", seen.outcome.as_str())?;
        fields.set_item("provider", seen.provider.as_str())?;
        fields.set_item("account", seen.account)?;
        fields.set_item("event", seen.event.map(Event::from))?;
        fields.set_item("attempt", seen.attempt)?;
        fields.set_item("seconds", seen.duration.as_secs_f64())?;
        fields.set_item("error", error.or_else(|| self.raised(py)))?;
        fields.set_item("dead", seen.dead)?;
        Ok(Some(fields))
    }
}

#[pyfunction]
pub fn signal_line(name: &str) -> Line {
    line(Log::of_signal(name))
}

#[pyfunction]
pub fn failed_observer_line(error: &Bound<'_, PyAny>) -> Line {
    line(Log::of_failed_observer(&failure(error)))
}
