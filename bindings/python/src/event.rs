//! `Event`. It holds the core's event, and makes a Python value only when one is read.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use bridge::guard;
use fiscalhook::{Document, Event as Core};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::{argument, json, native};
use crate::error::Result;
use crate::note::Note;

/// An authentic, read-only event.
///
/// Only the id and the type are certain. Any other field that is absent or oddly shaped is None,
/// and the value that came is still in `data`.
#[pyclass(frozen, eq, hash, module = "fiscalhook")]
pub struct Event {
    core: Core,
    note: OnceLock<Option<Py<Note>>>,
    data: OnceLock<Py<PyAny>>,
}

#[pymethods]
impl Event {
    /// Rebuilds an event from the values of `to_dict`. No signature is checked, so they must come
    /// from a place that only your own program can write to.
    #[classmethod]
    fn from_trusted(_class: &Bound<'_, PyType>, values: &Bound<'_, PyAny>) -> Result<Self> {
        guard(|| Ok(Core::from_trusted(&json::scalars(values)?)?.into()))
    }

    /// The platform that sent the event.
    #[getter]
    fn provider(&self) -> &'static str {
        self.core.provider().as_str()
    }

    /// The event's id, which every retry and resend repeats.
    #[getter]
    fn id(&self) -> Result<&str> {
        self.read(Core::id)
    }

    /// The provider's own name for the type, such as `nfe.autorizada`.
    #[getter]
    fn r#type(&self) -> Result<&str> {
        self.read(Core::r#type)
    }

    /// What happened. Take a note's state from here, never from its SEFAZ code.
    #[getter]
    fn kind(&self) -> &'static str {
        self.core.kind().as_str()
    }

    /// The type of invoice that the event is about.
    #[getter]
    fn document(&self) -> Option<&'static str> {
        self.core.document().map(Document::as_str)
    }

    /// When the provider generated the event, to the millisecond.
    #[getter]
    fn created_at<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        guard(|| Ok(self.core.created_at().map(|time| native::datetime(py, time)).transpose()?))
    }

    /// When this attempt at delivery was signed.
    #[getter]
    fn signed_at<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        guard(|| Ok(native::datetime(py, self.core.signed_at())?))
    }

    /// The issuing company: the envelope's, else the note's.
    #[getter]
    fn issuer_cnpj(&self) -> Result<Option<&str>> {
        self.read(Core::issuer_cnpj)
    }

    /// Your own reference for the note: the envelope's, else the note's.
    #[getter]
    fn r#ref(&self) -> Result<Option<&str>> {
        self.read(Core::r#ref)
    }

    /// The item of `Note.events` that a correction or a refused cancellation is about.
    #[getter]
    fn related_event_id(&self) -> Result<Option<&str>> {
        self.read(Core::related_event_id)
    }

    /// The note, for the kinds that have one.
    #[getter]
    fn note(&self, py: Python<'_>) -> Result<Option<&Py<Note>>> {
        let build = || Ok(Note::of(&self.core).map(|note| Py::new(py, note)).transpose()?);
        Ok(cached(&self.note, build)?.as_ref())
    }

    /// The envelope's `dados` or `data`, built on first use. Its fractions are floats, so take
    /// money from `note.total`.
    #[getter]
    fn data(&self, py: Python<'_>) -> Result<&Py<PyAny>> {
        cached(&self.data, || {
            Ok(json::parse(py, &bridge::data_json(&self.core), || self.core.data())?.unbind())
        })
    }

    /// The bytes that were signed, or a query's answer.
    #[getter]
    fn body(&self) -> &[u8] {
        self.core.body()
    }

    /// Orders the states of one note: a settled state (authorized or beyond) beats an unsettled
    /// one, then the later wins, then the one further along. It is below 2^53.
    ///
    /// Events that change no state, or that have no time, have no version.
    #[getter]
    fn version(&self) -> Result<Option<i64>> {
        self.read(Core::version)
    }

    /// Whether a later state of this note had already been seen. A bare verifier says False.
    #[getter]
    fn stale(&self) -> bool {
        self.core.stale()
    }

    /// The account that the event was received for.
    #[getter]
    fn account(&self) -> Option<&str> {
        self.core.account()
    }

    /// Which try of a worker this is, from 1. Outside a worker it is always 1.
    #[getter]
    fn attempt(&self) -> u32 {
        self.core.attempt()
    }

    /// "webhook", or "query" for a note that you reconciled.
    #[getter]
    fn origin(&self) -> &'static str {
        self.core.origin().as_str()
    }

    /// Every field as a plain JSON value: times, the total and the body are text.
    fn to_dict<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        guard(|| json::plain(py, &self.core))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let fields = ["provider", "id", "type", "kind", "ref", "note", "stale", "account"];
        native::repr(this, &fields)
    }

    /// A pickle holds only what `from_trusted` reads, so the body is in it once.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyDict>,))> {
        guard(|| {
            let values = PyDict::new(py);
            values.set_item("provider", self.provider())?;
            values.set_item("body", bridge::body_text(&self.core))?;
            values.set_item("signed_at", bridge::format_time(self.core.signed_at()))?;
            values.set_item("stale", self.stale())?;
            values.set_item("account", self.account())?;
            values.set_item("attempt", self.attempt())?;
            values.set_item("origin", self.origin())?;
            values.set_item("kind", self.kind())?;
            values.set_item("type", self.core.r#type())?;
            values.set_item("version", self.core.version())?;
            Ok((py.get_type::<Self>().getattr("from_trusted")?, (values,)))
        })
    }

    /// `data` is mutable, so it can come to refer to its own event.
    fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
        visit.call(self.data.get())
    }
}

impl Event {
    /// The core's event in an argument.
    pub fn core<'a>(value: &'a Bound<'_, PyAny>) -> Result<&'a Core> {
        let event = value.cast::<Self>().map_err(|_| bridge::wrong_type("event", "an Event"))?;
        Ok(&event.get().core)
    }

    /// The core's event in an argument, as received for an account.
    pub fn for_account(
        value: &Bound<'_, PyAny>,
        account: Option<&Bound<'_, PyAny>>,
    ) -> Result<Core> {
        Ok(bridge::with_account(Self::core(value)?, argument::optional_text("account", account)?))
    }

    fn read<'a, T>(&'a self, field: impl FnOnce(&'a Core) -> T) -> Result<T> {
        guard(|| Ok(field(&self.core)))
    }
}

/// Builds outside the cell's lock: Python code may hand the GIL to a thread that wants it too.
fn cached<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = guard(build)?;
    Ok(cell.get_or_init(|| value))
}

impl From<Core> for Event {
    fn from(core: Core) -> Self {
        Self { core, note: OnceLock::new(), data: OnceLock::new() }
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.core == other.core
    }
}

impl Hash for Event {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.core.body().hash(state);
    }
}
