//! `Cnpj` and `AccessKey`.

use std::cmp::Ordering;

use bridge::guard;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::convert::argument;
use crate::error::Result;

/// A checked CNPJ, made by `Cnpj.parse`. Its first twelve characters may be letters.
#[pyclass(frozen, eq, ord, hash, module = "fiscalhook")]
#[derive(PartialEq, PartialOrd, Hash)]
pub struct Cnpj(fiscalhook::Cnpj);

#[pymethods]
impl Cnpj {
    /// Reads a CNPJ in either letter case, with or without punctuation.
    #[classmethod]
    fn parse(_class: &Bound<'_, PyType>, text: &Bound<'_, PyAny>) -> Result<Self> {
        guard(|| Ok(Self(argument::identifier(text)?.parse()?)))
    }

    /// The 14 characters, in upper case and without punctuation.
    #[getter]
    fn value(&self) -> &str {
        self.0.as_str()
    }

    /// The first eight characters, which all of a company's branches share.
    #[getter]
    fn root(&self) -> Result<&str> {
        guard(|| Ok(self.0.root()))
    }

    /// The four characters that name the branch.
    #[getter]
    fn branch(&self) -> Result<&str> {
        guard(|| Ok(self.0.branch()))
    }

    /// The last two digits.
    #[getter]
    fn check_digits(&self) -> Result<&str> {
        guard(|| Ok(self.0.check_digits()))
    }

    /// The printed form, `12.ABC.345/01DE-35`.
    #[getter]
    fn formatted(&self) -> Result<String> {
        guard(|| Ok(self.0.formatted()))
    }

    fn __str__(&self) -> &str {
        self.value()
    }

    fn __repr__(&self) -> String {
        format!("Cnpj.parse('{}')", self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&str,))> {
        Ok((py.get_type::<Self>().getattr("parse")?, (self.value(),)))
    }
}

/// A checked access key, made by `AccessKey.parse`: 44 characters for an NF-e, 50 for an NFS-e.
#[pyclass(frozen, eq, ord, hash, module = "fiscalhook")]
#[derive(PartialEq, Hash)]
pub struct AccessKey(fiscalhook::AccessKey);

#[pymethods]
impl AccessKey {
    /// Reads a key in either letter case, with or without punctuation or the prefix `NFe` or `NFS`.
    #[classmethod]
    fn parse(_class: &Bound<'_, PyType>, text: &Bound<'_, PyAny>) -> Result<Self> {
        guard(|| Ok(Self(argument::identifier(text)?.parse()?)))
    }

    /// The 44 or 50 characters, in upper case and without punctuation.
    #[getter]
    fn value(&self) -> &str {
        self.0.as_str()
    }

    /// Which type of invoice the key names.
    #[getter]
    fn document(&self) -> &str {
        self.0.document().as_str()
    }

    /// The state's abbreviation, such as `SP`.
    #[getter]
    fn uf(&self) -> Result<&str> {
        guard(|| Ok(self.0.uf()))
    }

    /// The IBGE code of an NFS-e's municipality.
    #[getter]
    fn municipality(&self) -> Result<Option<&str>> {
        guard(|| Ok(self.0.municipality()))
    }

    /// The year of issue, with its century.
    #[getter]
    fn year(&self) -> Result<u16> {
        guard(|| Ok(self.0.year()))
    }

    /// The month of issue, from 1 to 12.
    #[getter]
    fn month(&self) -> Result<u8> {
        guard(|| Ok(self.0.month()))
    }

    /// The issuer's 14 characters: a CNPJ, or a CPF after `000`.
    #[getter]
    fn issuer(&self) -> Result<&str> {
        guard(|| Ok(self.0.issuer()))
    }

    /// An NF-e's model: `55`, or `65` for a consumer note.
    #[getter]
    fn model(&self) -> Result<Option<&str>> {
        guard(|| Ok(self.0.model()))
    }

    /// An NF-e's series.
    #[getter]
    fn series(&self) -> Result<Option<u16>> {
        guard(|| Ok(self.0.series()))
    }

    /// The note's number.
    #[getter]
    fn number(&self) -> Result<u64> {
        guard(|| Ok(self.0.number()))
    }

    /// How an NF-e was issued: `1` is the normal way, and the others are contingencies.
    #[getter]
    fn emission_type(&self) -> Result<Option<&str>> {
        guard(|| Ok(self.0.emission_type()))
    }

    /// The random code that makes the key hard to guess.
    #[getter]
    fn code(&self) -> Result<&str> {
        guard(|| Ok(self.0.code()))
    }

    /// The last digit.
    #[getter]
    fn check_digit(&self) -> Result<&str> {
        guard(|| Ok(self.0.check_digit()))
    }

    fn __str__(&self) -> &str {
        self.value()
    }

    fn __repr__(&self) -> String {
        format!("AccessKey.parse('{}')", self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&str,))> {
        Ok((py.get_type::<Self>().getattr("parse")?, (self.value(),)))
    }
}

impl PartialOrd for AccessKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value().partial_cmp(other.value())
    }
}
