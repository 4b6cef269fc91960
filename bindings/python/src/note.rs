//! `Note`.

use bridge::guard;
use fiscalhook::Note as Core;
use pyo3::prelude::*;

use crate::convert::{json, native};
use crate::error::Result;
use crate::event::Event;

/// An NF-e or NFS-e as its event describes it. A field that the provider does not send is None.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Note(fiscalhook::Event);

#[pymethods]
impl Note {
    /// emitza's id for the note.
    #[getter]
    fn id(&self) -> Result<Option<&str>> {
        self.read(Core::id)
    }

    /// emitza's id for the issuing company.
    #[getter]
    fn company_id(&self) -> Result<Option<&str>> {
        self.read(Core::company_id)
    }

    /// Your own reference for the note.
    #[getter]
    fn r#ref(&self) -> Result<Option<&str>> {
        self.read(Core::r#ref)
    }

    /// The issuing company.
    #[getter]
    fn issuer_cnpj(&self) -> Result<Option<&str>> {
        self.read(Core::issuer_cnpj)
    }

    /// `production`, `homologation`, or the text that came.
    #[getter]
    fn environment(&self) -> Result<Option<&str>> {
        self.read(Core::environment)
    }

    /// The series.
    #[getter]
    fn series(&self) -> Result<Option<u64>> {
        self.read(Core::series)
    }

    /// The number within the series.
    #[getter]
    fn number(&self) -> Result<Option<u64>> {
        self.read(Core::number)
    }

    /// The access key. `AccessKey.parse` checks and splits it.
    #[getter]
    fn access_key(&self) -> Result<Option<&str>> {
        self.read(Core::access_key)
    }

    /// The tax authority's protocol number.
    #[getter]
    fn protocol(&self) -> Result<Option<&str>> {
        self.read(Core::protocol)
    }

    /// When the note was authorized.
    #[getter]
    fn authorized_at<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        Ok(self
            .read(|note| note.authorized_at().map(|time| native::datetime(py, time)))?
            .transpose()?)
    }

    /// The provider's own word for the note's state.
    #[getter]
    fn status(&self) -> Result<Option<&str>> {
        self.read(Core::status)
    }

    /// The provider's own message.
    #[getter]
    fn message(&self) -> Result<Option<&str>> {
        self.read(Core::message)
    }

    /// SEFAZ's status code (cStat).
    #[getter]
    fn sefaz_code(&self) -> Result<Option<&str>> {
        self.read(Core::sefaz_code)
    }

    /// SEFAZ's message, which gives the reason for a rejection.
    #[getter]
    fn sefaz_message(&self) -> Result<Option<&str>> {
        self.read(Core::sefaz_message)
    }

    /// The exact total, as a decimal with at least two places, such as `115.50`.
    #[getter]
    fn total<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        let decimal = |total| native::decimal_type(py)?.call1((total,));
        Ok(self.read(|note| note.total().map(decimal))?.transpose()?)
    }

    /// Where the provider serves the note's XML.
    #[getter]
    fn xml_url(&self) -> Result<Option<&str>> {
        self.read(Core::xml_url)
    }

    /// Where the provider serves the printable DANFE.
    #[getter]
    fn danfe_url(&self) -> Result<Option<&str>> {
        self.read(Core::danfe_url)
    }

    /// The note's corrections and cancellations, whose shape the provider does not document.
    #[getter]
    fn events<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        self.read(|note| Some(json::parse(py, &bridge::events_json(note)?, || note.events())))?
            .transpose()
    }

    /// Every field as a plain JSON value: the time and the total are text.
    fn to_dict<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        self.read(|note| json::plain(py, &note))?
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["ref", "environment", "series", "number", "access_key", "total"])
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> Result<bool> {
        Ok(self.to_dict(py)?.eq(other.to_dict(py)?)?)
    }

    fn __hash__(&self, py: Python<'_>) -> Result<isize> {
        Ok((self.id()?, self.r#ref()?, self.access_key()?).into_pyobject(py)?.hash()?)
    }

    /// A note is a view of its event, so it is pickled as `getattr(event, "note")`.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Event, &str))> {
        Ok((py.import("builtins")?.getattr("getattr")?, (self.0.clone().into(), "note")))
    }
}

impl Note {
    pub fn of(event: &fiscalhook::Event) -> Option<Self> {
        event.note().map(|_| Self(event.clone()))
    }

    fn read<'a, T>(&'a self, field: impl FnOnce(Core<'a>) -> T) -> Result<T> {
        guard(|| Ok(field(self.0.note().expect("`of` saw the event's note"))))
    }
}
