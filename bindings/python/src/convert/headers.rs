//! Feeds the core's header scan from whatever a framework has.

use std::borrow::Cow;

use bridge::{HeaderNames, HeaderScan};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use super::argument::is_list;
use crate::error::Result;

/// Finds the headers that the core asks for.
pub struct HeaderReader {
    names: HeaderNames,
    /// Each header's usual spellings, to try on a plain `dict` before walking it. A WSGI environ
    /// has dozens of keys, and walking it takes longer than verifying.
    spellings: Vec<[Py<PyString>; 3]>,
}

impl HeaderReader {
    pub fn new(py: Python<'_>, names: HeaderNames) -> Self {
        let spell = |name: &str| {
            let cgi = format!("HTTP_{}", name.to_ascii_uppercase().replace('-', "_"));
            [name, &*name.to_ascii_lowercase(), &cgi].map(|key| PyString::intern(py, key).unbind())
        };
        Self { names, spellings: names.all().map(spell).collect() }
    }

    pub fn scan(&self, headers: &Bound<'_, PyAny>) -> Result<HeaderScan<'static>> {
        if let Ok(headers) = headers.cast_exact::<PyDict>()
            && let Some(scan) = self.look_up(headers)?
        {
            return Ok(scan);
        }
        let mut scan = HeaderScan::new(self.names);
        if let Some(value) = bytes(headers) {
            scan.push(HeaderScan::SIGNATURE, value.into_owned());
        } else if !headers.is_none() {
            walk(&mut scan, headers)?;
        }
        Ok(scan)
    }

    /// `None` unless every header is there under a usual spelling.
    fn look_up(&self, headers: &Bound<'_, PyDict>) -> Result<Option<HeaderScan<'static>>> {
        let mut scan = HeaderScan::new(self.names);
        'headers: for (place, spellings) in self.spellings.iter().enumerate() {
            for key in spellings {
                if let Some(value) = headers.get_item(key)?
                    && value.is_truthy()?
                {
                    push(&mut scan, place, &value)?;
                    continue 'headers;
                }
            }
            return Ok(None);
        }
        Ok(Some(scan))
    }
}

/// Reads anything that has `items()`, or that is an iterable of pairs.
fn walk(scan: &mut HeaderScan<'_>, headers: &Bound<'_, PyAny>) -> Result<()> {
    let pairs = match headers.getattr_opt(intern!(headers.py(), "items"))? {
        Some(items) => items.call0().and_then(|pairs| pairs.try_iter()),
        None => headers.try_iter(),
    };
    for pair in pairs.map_err(|_| bridge::headers_unreadable())? {
        let pair = pair?;
        if !is_list(&pair) || pair.len()? != 2 {
            return Err(bridge::headers_unreadable().into());
        }
        if let Some(place) = bytes(&pair.get_item(0)?).and_then(|name| scan.wants(&name)) {
            push(scan, place, &pair.get_item(1)?)?;
        }
    }
    Ok(())
}

/// Adds a header's value, or its list of values.
fn push(scan: &mut HeaderScan<'_>, place: usize, value: &Bound<'_, PyAny>) -> Result<()> {
    let mut push_one = |value: &Bound<'_, PyAny>| -> Result<()> {
        if !value.is_none() {
            scan.push(place, bytes(value).ok_or_else(bridge::headers_unreadable)?.into_owned());
        }
        Ok(())
    };
    if is_list(value) {
        return value.try_iter()?.try_for_each(|value| push_one(&value?));
    }
    push_one(value)
}

/// Some servers decode a stray byte as a lone surrogate. It is replaced: that is the sender's
/// fault, so it must end as a verification error.
fn bytes<'a>(value: &'a Bound<'_, PyAny>) -> Option<Cow<'a, [u8]>> {
    let Ok(text) = value.cast::<PyString>() else {
        return Some(value.cast::<PyBytes>().ok()?.as_bytes().into());
    };
    Some(match text.to_string_lossy() {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}
