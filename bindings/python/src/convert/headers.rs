//! Feeds the core's header scan from whatever a framework has.

use std::borrow::Cow;

use bridge::HeaderScan;
use fiscalhook::Provider;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use super::argument::is_list;
use crate::error::Result;

/// Finds one provider's signature header.
pub struct HeaderReader {
    provider: Provider,
    /// The header's usual spellings, interned, to try on a plain `dict` before walking it.
    keys: [Py<PyString>; 3],
}

impl HeaderReader {
    pub fn new(py: Python<'_>, provider: Provider) -> Self {
        let name = provider.signature_header();
        let cgi = format!("HTTP_{}", name.to_ascii_uppercase().replace('-', "_"));
        let keys = [name, &name.to_ascii_lowercase(), &cgi];
        Self { provider, keys: keys.map(|key| PyString::intern(py, key).unbind()) }
    }

    pub fn scan(&self, headers: &Bound<'_, PyAny>) -> Result<HeaderScan<'static>> {
        let mut scan = HeaderScan::new(self.provider);
        if let Some(value) = self.look_up(headers)? {
            push(&mut scan, &value)?;
        } else if let Some(value) = bytes(headers) {
            scan.push(value.into_owned());
        } else if !headers.is_none() {
            walk(&mut scan, headers)?;
        }
        Ok(scan)
    }

    fn look_up<'py>(&self, headers: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Ok(headers) = headers.cast_exact::<PyDict>() else { return Ok(None) };
        for key in &self.keys {
            if let Some(value) = headers.get_item(key)?
                && value.is_truthy()?
            {
                return Ok(Some(value));
            }
        }
        Ok(None)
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
        if bytes(&pair.get_item(0)?).is_some_and(|name| scan.wants(&name)) {
            push(scan, &pair.get_item(1)?)?;
        }
    }
    Ok(())
}

/// Adds a header's value, or its list of values.
fn push(scan: &mut HeaderScan<'_>, value: &Bound<'_, PyAny>) -> Result<()> {
    let mut push_one = |value: &Bound<'_, PyAny>| -> Result<()> {
        if !value.is_none() {
            scan.push(bytes(value).ok_or_else(bridge::headers_unreadable)?.into_owned());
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
