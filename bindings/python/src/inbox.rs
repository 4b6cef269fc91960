//! `Inbox` and its `Entry`.

use bridge::guard;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::{argument, native};
use crate::dedup::Claim;
use crate::error::{Result, blocking};
use crate::event::Event;

/// Keeps verified events until a worker has handled them. It shares its records with a `Dedup` on
/// the same store and namespace.
///
/// `store` is the path of a SQLite file, or the URL of PostgreSQL or MySQL. Nothing is opened until
/// first use.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Inbox(fiscalhook::Inbox);

#[pymethods]
impl Inbox {
    #[new]
    #[pyo3(signature = (store, *, namespace=None, lease=None, retention=None, max_attempts=None))]
    fn new(
        store: &Bound<'_, PyAny>,
        namespace: Option<&Bound<'_, PyAny>>,
        lease: Option<&Bound<'_, PyAny>>,
        retention: Option<&Bound<'_, PyAny>>,
        max_attempts: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        guard(|| {
            let options = argument::store_options(namespace, lease, retention, max_attempts)?;
            Ok(Self(fiscalhook::Inbox::with_options(&argument::store(store), options.options()?)?))
        })
    }

    /// Commits an event, and returns "queued" or "duplicate". Either way it is safe to answer 2xx.
    #[pyo3(signature = (event, *, account=None))]
    fn put(&self, event: &Bound<'_, PyAny>, account: Option<&Bound<'_, PyAny>>) -> Result<String> {
        let (py, event) = (event.py(), Event::for_account(event, account)?);
        Ok(blocking(py, || self.0.put(&event))?.to_string())
    }

    /// Claims an event that is due, if there is one.
    fn next(&self, py: Python<'_>) -> Result<Option<Claim>> {
        Ok(blocking(py, || self.0.next())?.map(|claim| Claim::new(py, claim)).transpose()?)
    }

    /// Lists stored events in their order of arrival, 100 unless `limit` is given. For the next
    /// page, pass the last entry's `position` as `after`.
    #[pyo3(signature = (*, state=None, r#type=None, r#ref=None, id=None, after=None, limit=None))]
    fn list(
        this: &Bound<'_, Self>,
        state: Option<&Bound<'_, PyAny>>,
        r#type: Option<&Bound<'_, PyAny>>,
        r#ref: Option<&Bound<'_, PyAny>>,
        id: Option<&Bound<'_, PyAny>>,
        after: Option<&Bound<'_, PyAny>>,
        limit: Option<&Bound<'_, PyAny>>,
    ) -> Result<Vec<Entry>> {
        let filter = bridge::filter(
            argument::optional_text("state", state)?,
            argument::optional_text("type", r#type)?.map(str::to_owned),
            argument::optional_text("ref", r#ref)?.map(str::to_owned),
            argument::optional_text("id", id)?.map(str::to_owned),
            after.map(argument::number),
            limit.map(argument::number),
        )?;
        let Self(inbox) = this.get();
        Ok(blocking(this.py(), || inbox.list(&filter))?.into_iter().map(Entry).collect())
    }

    /// How many events are in each state, and `oldest_waiting_age` in seconds.
    fn counts<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let counts = blocking(py, || self.0.counts())?;
        let values = [
            ("waiting", counts.waiting),
            ("held", counts.held),
            ("dead", counts.dead),
            ("done", counts.done),
            ("unmatched", counts.unmatched),
        ]
        .into_py_dict(py)?;
        let age = counts.oldest_waiting_age.map(|age| age.as_secs_f64());
        values.set_item("oldest_waiting_age", age)?;
        Ok(values)
    }

    /// Makes a stored event due now, with all its attempts. False if it is not stored, or is held.
    fn replay(&self, py: Python<'_>, event: &Bound<'_, PyAny>) -> Result<bool> {
        let event = Event::core(event)?;
        Ok(blocking(py, || self.0.replay(event))?)
    }

    /// Forgets a stored event, so that a resend is new. False if it is not stored, or is held.
    fn remove(&self, py: Python<'_>, event: &Bound<'_, PyAny>) -> Result<bool> {
        let event = Event::core(event)?;
        Ok(blocking(py, || self.0.remove(event))?)
    }
}

/// An event in the inbox.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Entry(fiscalhook::Entry);

#[pymethods]
impl Entry {
    /// The event, with its account.
    #[getter]
    fn event(&self) -> Event {
        self.0.event.clone().into()
    }

    /// "waiting", "held", "dead", "done" or "unmatched".
    #[getter]
    fn state(&self) -> &str {
        self.0.state.as_str()
    }

    /// How many times it was handed out.
    #[getter]
    fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// What its last failure reported.
    #[getter]
    fn last_error(&self) -> Option<&str> {
        self.0.last_error.as_deref()
    }

    /// When it was stored.
    #[getter]
    fn received_at<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        native::datetime(py, self.0.received_at)
    }

    /// When a waiting event may be handed out, or a held one's lease ends.
    #[getter]
    fn due_at<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.due_at.map(|time| native::datetime(py, time)).transpose()
    }

    /// Its place in the order of arrival.
    #[getter]
    fn position(&self) -> i64 {
        self.0.position
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["position", "state", "attempts", "last_error", "event"])
    }
}
