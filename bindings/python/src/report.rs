//! What a receiver saw happen, for `_reports.py` to log and to give to observers.

use std::fmt;
use std::sync::Mutex;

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

/// The user's exception, on its way to a report. Its traceback refers to the task and the report,
/// and Python cannot collect a cycle that passes through the core. So it is handed back only once.
#[derive(Debug)]
pub struct Raised(Mutex<Option<Py<PyAny>>>);

impl Raised {
    pub fn new(error: &Bound<'_, PyAny>) -> Self {
        Self(Mutex::new(Some(error.clone().unbind())))
    }
}

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Python exception")
    }
}

impl std::error::Error for Raised {}

#[pyclass(frozen, module = "fiscalhook._native")]
pub struct Report(pub bridge::Report);

#[pymethods]
impl Report {
    fn line(&self) -> Option<Line> {
        self.0.log().map(line)
    }

    /// What the user's code raised.
    fn take_raised(&self) -> Option<Py<PyAny>> {
        self.0.observation()?.error?.downcast_ref::<Raised>()?.0.lock().ok()?.take()
    }

    /// The fields of an `Observation`, if this is the end of a delivery or an attempt.
    fn observation<'py>(
        &self,
        py: Python<'py>,
        raised: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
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
        fields.set_item("error", error.or(raised))?;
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
