//! `Dedup` and `Claim`.

use bridge::{Level, Log, guard};
use pyo3::prelude::*;

use crate::convert::{argument, native};
use crate::error::{Result, blocking};
use crate::event::Event;
use crate::report::log;

/// Remembers which events are done or being handled, for programs with their own loop.
///
/// `store` is the path of a SQLite file, ":memory:", or the URL of PostgreSQL, MySQL or Redis.
/// Nothing is opened until the first claim. `lease` and `retention` are seconds.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Dedup(fiscalhook::Dedup);

#[pymethods]
impl Dedup {
    #[new]
    #[pyo3(signature = (store, *, namespace=None, lease=None, retention=None))]
    fn new(
        store: &Bound<'_, PyAny>,
        namespace: Option<&Bound<'_, PyAny>>,
        lease: Option<&Bound<'_, PyAny>>,
        retention: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        guard(|| {
            let options = argument::store_options(namespace, lease, retention, None)?.options()?;
            Ok(Self(fiscalhook::Dedup::with_options(&argument::store(store), options)?))
        })
    }

    /// Asks for the right to handle an event. Answer 2xx only if the claim's status is "done", or
    /// once `complete` has returned.
    #[pyo3(signature = (event, *, account=None))]
    fn claim(&self, event: &Bound<'_, PyAny>, account: Option<&Bound<'_, PyAny>>) -> Result<Claim> {
        let (py, event) = (event.py(), Event::for_account(event, account)?);
        Ok(Claim::new(py, blocking(py, || self.0.claim(&event))?)?)
    }
}

/// A lease on an event and its note. Once someone else has taken over, every method changes
/// nothing and raises `StoreError` with the code `lease_lost`.
///
/// A `with` block completes it, or fails it on an exception, unless it is not open by then.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Claim {
    core: fiscalhook::Claim,
    /// The event, with its `stale` and `account` filled in.
    #[pyo3(get)]
    event: Py<Event>,
}

#[pymethods]
impl Claim {
    /// "acquired" if the event is yours to handle, else "in_progress" or "done".
    #[getter]
    fn status(&self) -> &str {
        self.core.status().as_str()
    }

    /// How many times the inbox has handed out this event, this time included.
    #[getter]
    fn attempts(&self) -> u32 {
        self.core.attempts()
    }

    /// Records that the event is done.
    fn complete(&self, py: Python<'_>) -> Result<()> {
        Ok(blocking(py, || self.core.complete())?)
    }

    /// Gives the event up, so that it can be claimed again at once.
    fn release(&self, py: Python<'_>) -> Result<()> {
        Ok(blocking(py, || self.core.release())?)
    }

    /// Starts the lease again from now.
    fn renew(&self, py: Python<'_>) -> Result<()> {
        Ok(blocking(py, || self.core.renew())?)
    }

    /// Records an exception or a message. The inbox tries again after a back-off, or leaves the
    /// event dead if its attempts are spent. An event that is not in the inbox is released.
    fn fail(&self, error: &Bound<'_, PyAny>) -> Result<()> {
        let failure = argument::failure(error);
        Ok(blocking(error.py(), || self.core.fail(failure))?)
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_class, error, _traceback, /))]
    fn __exit__(
        &self,
        py: Python<'_>,
        _class: &Bound<'_, PyAny>,
        error: Option<&Bound<'_, PyAny>>,
        _traceback: &Bound<'_, PyAny>,
    ) -> Result<()> {
        if !bridge::is_open(&self.core) {
            return Ok(());
        }
        let Some(failure) = error.map(argument::failure) else { return self.complete(py) };
        // The block's own exception must be the one that propagates.
        if let Err(error) = blocking(py, || self.core.fail(failure)) {
            let message = format!("could not release {}: {error}", self.core.event());
            log(py, Log { level: Level::Error, message })?;
        }
        Ok(())
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["status", "event", "attempts"])
    }
}

impl Claim {
    pub fn new(py: Python<'_>, core: fiscalhook::Claim) -> PyResult<Self> {
        Ok(Self { event: Py::new(py, Event::from(core.event().clone()))?, core })
    }
}
