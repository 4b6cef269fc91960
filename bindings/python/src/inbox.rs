//! `Inbox` and its `Entry`.

use std::time::Duration;

use bridge::guard;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::{argument, native};
use crate::dedup::Claim;
use crate::error::{Result, blocking};
use crate::event::Event;
use crate::history::HistoryEntry;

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
    #[pyo3(signature = (
        *, state=None, r#type=None, r#ref=None, id=None, account=None, after=None, limit=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn list(
        this: &Bound<'_, Self>,
        state: Option<&Bound<'_, PyAny>>,
        r#type: Option<&Bound<'_, PyAny>>,
        r#ref: Option<&Bound<'_, PyAny>>,
        id: Option<&Bound<'_, PyAny>>,
        account: Option<&Bound<'_, PyAny>>,
        after: Option<&Bound<'_, PyAny>>,
        limit: Option<&Bound<'_, PyAny>>,
    ) -> Result<Vec<Entry>> {
        let filter = bridge::filter(
            argument::optional_text("state", state)?,
            argument::optional_text("type", r#type)?.map(str::to_owned),
            argument::optional_text("ref", r#ref)?.map(str::to_owned),
            argument::optional_text("id", id)?.map(str::to_owned),
            argument::optional_text("account", account)?.map(str::to_owned),
            after.map(argument::number),
            limit.map(argument::number),
        )?;
        let Self(inbox) = this.get();
        Ok(blocking(this.py(), || inbox.list(&filter))?.into_iter().map(Entry).collect())
    }

    /// What became of each event with this reference, in order of arrival. With no account, it
    /// gives those of every account.
    #[pyo3(signature = (r#ref, account=None))]
    fn history(
        &self,
        r#ref: &Bound<'_, PyAny>,
        account: Option<&Bound<'_, PyAny>>,
    ) -> Result<Vec<HistoryEntry>> {
        let (py, r#ref) = (r#ref.py(), argument::text("ref", r#ref)?);
        let account = argument::optional_text("account", account)?;
        let entries = blocking(py, || self.0.history(r#ref, account))?;
        Ok(entries.into_iter().map(HistoryEntry).collect())
    }

    /// Erases the events with this reference, and returns their number. Only digests stay, so that a
    /// resend is a duplicate. An event that was still waiting is never handled.
    #[pyo3(signature = (r#ref, account=None))]
    fn erase(&self, r#ref: &Bound<'_, PyAny>, account: Option<&Bound<'_, PyAny>>) -> Result<u64> {
        let (py, r#ref) = (r#ref.py(), argument::text("ref", r#ref)?);
        let account = argument::optional_text("account", account)?;
        Ok(blocking(py, || self.0.erase(r#ref, account))?)
    }

    /// `erase` for every event of an account.
    fn erase_account(&self, account: &Bound<'_, PyAny>) -> Result<u64> {
        let (py, account) = (account.py(), argument::text("account", account)?);
        Ok(blocking(py, || self.0.erase_account(account))?)
    }

    /// How many events are in each state, how many are `due`, and the ages of the oldest in seconds.
    fn counts<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let counts = blocking(py, || self.0.counts())?;
        let values = [
            ("waiting", counts.waiting),
            ("held", counts.held),
            ("dead", counts.dead),
            ("done", counts.done),
            ("unmatched", counts.unmatched),
            ("due", counts.due),
        ]
        .into_py_dict(py)?;
        let seconds = |age: Option<Duration>| age.map(|age| age.as_secs_f64());
        values.set_item("oldest_waiting_age", seconds(counts.oldest_waiting_age))?;
        values.set_item("oldest_due_age", seconds(counts.oldest_due_age))?;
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
