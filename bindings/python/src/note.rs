//! `Note`. Its properties are built from the core's table of fields.

use bridge::{FieldSpec, FieldValue, NOTE_FIELDS, guard};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

use crate::convert::{json, native};
use crate::error::Result;
use crate::event::Event;

/// An NF-e or NFS-e as its event describes it. A field that the provider does not send is None.
#[pyclass(frozen, module = "fiscalhook")]
pub struct Note(fiscalhook::Event);

#[pymethods]
impl Note {
    /// Every field as a plain JSON value: the time and the total are text.
    fn to_dict<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        guard(|| json::plain(py, &self.core()))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        native::repr(this, &["ref", "environment", "series", "number", "access_key", "total"])
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> Result<bool> {
        Ok(self.to_dict(py)?.eq(other.to_dict(py)?)?)
    }

    fn __hash__(&self, py: Python<'_>) -> Result<isize> {
        guard(|| {
            let note = self.core();
            Ok((note.id(), note.r#ref(), note.access_key()).into_pyobject(py)?.hash()?)
        })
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

    /// Gives the class a property for each field, when the module is imported.
    pub fn add_properties(py: Python<'_>) -> PyResult<()> {
        let class = py.get_type::<Self>();
        NOTE_FIELDS.iter().try_for_each(|field| class.setattr(field.name(), Property(field)))
    }

    fn core(&self) -> fiscalhook::Note<'_> {
        self.0.note().expect("`of` saw the event's note")
    }
}

#[pyclass(frozen, name = "NoteProperty", module = "fiscalhook._native")]
struct Property(&'static FieldSpec);

#[pymethods]
impl Property {
    fn __get__<'py>(
        this: Bound<'py, Self>,
        note: Option<&Bound<'py, Note>>,
        _class: &Bound<'py, PyAny>,
    ) -> Result<Bound<'py, PyAny>> {
        let Some(note) = note else { return Ok(this.into_any()) };
        let py = this.py();
        guard(|| {
            Ok(match this.get().0.read(note.get().core()) {
                None => py.None().into_bound(py),
                Some(FieldValue::Text(text)) => text.into_bound_py_any(py)?,
                Some(FieldValue::Integer(number)) => number.into_bound_py_any(py)?,
                Some(FieldValue::Time(time)) => native::datetime(py, time)?,
                Some(FieldValue::Money(text)) => native::decimal_type(py)?.call1((text,))?,
                Some(FieldValue::List(list)) => json::parse(py, list.0, || Vec::from(list))?,
            })
        })
    }

    fn __set__(&self, _note: &Bound<'_, PyAny>, _value: &Bound<'_, PyAny>) -> PyResult<()> {
        Err(PyAttributeError::new_err(format!("a note's {} is read-only", self.0.name())))
    }

    /// What `help(Note)` shows for the field.
    #[getter(__doc__)]
    fn doc(&self) -> &'static str {
        self.0.doc
    }
}
