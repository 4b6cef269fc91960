//! Reads PHP arguments as what the core takes. A wrong type gets the core's message.

use std::borrow::Cow;

use bridge::{HeaderNames, HeaderScan, StoreArguments};
use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};
use ext_php_rs::zend::ce;
use fiscalhook::{Event, Result};

use crate::zend;

pub fn text<'a>(name: &str, value: &'a Zval) -> Result<&'a str> {
    value.str().ok_or_else(|| bridge::wrong_type(name, "text"))
}

pub fn optional(value: &Zval) -> Option<&Zval> {
    (!value.is_null()).then_some(value)
}

pub fn optional_text<'a>(name: &str, value: &'a Zval) -> Result<Option<&'a str>> {
    optional(value).map(|value| text(name, value)).transpose()
}

/// A required setting. An unset one is read as blank, and the core says what it should be.
pub fn setting<'a>(name: &str, value: &'a Zval) -> Result<&'a str> {
    if is_unset(value) { Ok("") } else { text(name, value) }
}

/// An error's message, which may quote any bytes.
pub fn message(value: &Zval) -> Result<Cow<'_, str>> {
    let thrown = value.object().filter(|object| object.instance_of(ce::throwable()));
    if let Some(thrown) = thrown {
        let class = thrown.get_class_name().unwrap_or_default();
        let text = zend::call_method(thrown, "getMessage", vec![]);
        let text = String::from_utf8_lossy(text.as_deref().and_then(bytes).unwrap_or_default());
        return Ok(format!("{class}: {text}").into());
    }
    let text = bytes(value).ok_or_else(|| bridge::wrong_type("error", "a Throwable or text"))?;
    Ok(String::from_utf8_lossy(text))
}

pub fn event(value: &Zval) -> Result<&Event> {
    zend::instance(value).ok_or_else(|| bridge::wrong_type("event", "an Event"))
}

pub fn store_options(
    [namespace, lease, retention, max_attempts]: [&Zval; 4],
) -> Result<StoreArguments> {
    Ok(StoreArguments {
        namespace: optional_text("namespace", namespace)?.map(str::to_owned),
        lease: optional_number(lease),
        retention: optional_number(retention),
        max_attempts: optional_number(max_attempts),
    })
}

/// What is not a number becomes NaN, which the core refuses by the argument's name.
pub fn number(value: &Zval) -> f64 {
    value.long().map(|whole| whole as f64).or(value.double()).unwrap_or(f64::NAN)
}

pub fn optional_number(value: &Zval) -> Option<f64> {
    optional(value).map(number)
}

pub fn body(value: &Zval) -> Result<&[u8]> {
    bytes(value).ok_or_else(bridge::body_not_raw)
}

/// An unset secret is read as a blank one, which the core drops.
pub fn secret(value: &Zval) -> Result<&str> {
    if is_unset(value) { Ok("") } else { value.str().ok_or_else(bridge::secret_not_text) }
}

pub fn secrets(value: &Zval) -> Result<Vec<&str>> {
    match value.array() {
        Some(list) => entries(list).map(|(_, item)| secret(item)).collect(),
        None => Ok(vec![secret(value)?]),
    }
}

/// Finds the headers that the core asks for in the signature's value, a list of values or of pairs, a map or a `Traversable`.
pub fn headers(names: HeaderNames, headers: &Zval) -> Result<HeaderScan<'_>> {
    let mut scan = HeaderScan::new(names);
    if headers.is_traversable() {
        let array = zend::call("iterator_to_array", vec![headers]);
        let array = array.ok_or_else(bridge::headers_unreadable)?;
        scan_headers(&mut scan, &array, |value| Cow::Owned(value.to_vec()))?;
    } else {
        scan_headers(&mut scan, headers, Cow::Borrowed)?;
    }
    Ok(scan)
}

/// An array's keys and values. `iter` would copy each key, and panic at one that is not UTF-8.
pub fn entries(array: &ZendHashTable) -> impl Iterator<Item = (Zval, &Zval)> {
    let mut entries = array.iter();
    std::iter::from_fn(move || entries.next_zval()).map(|(key, item)| (key, item.dereference()))
}

type Keep<'php, 'scan> = fn(&'php [u8]) -> Cow<'scan, [u8]>;

fn scan_headers<'php, 'scan>(
    scan: &mut HeaderScan<'scan>,
    headers: &'php Zval,
    keep: Keep<'php, 'scan>,
) -> Result<()> {
    let Some(array) = headers.array() else {
        return push_value(scan, HeaderScan::SIGNATURE, headers, keep);
    };
    // PHP turns a header named `7` into an integer key, so one such key does not make a list.
    let is_list = entries(array).all(|(key, _)| key.is_long());
    for (key, item) in entries(array) {
        match item.array() {
            _ if !is_list => push_header(scan, bytes(&key).unwrap_or_default(), item, keep)?,
            Some(pair) => {
                let (name, values) = as_pair(pair).ok_or_else(bridge::headers_unreadable)?;
                push_header(scan, name, values, keep)?;
            }
            None => push_value(scan, HeaderScan::SIGNATURE, item, keep)?,
        }
    }
    Ok(())
}

fn as_pair(pair: &ZendHashTable) -> Option<(&[u8], &Zval)> {
    let name = bytes(pair.get_index(0)?)?;
    Some((name, pair.get_index(1).filter(|_| pair.len() == 2)?.dereference()))
}

fn push_header<'php, 'scan>(
    scan: &mut HeaderScan<'scan>,
    name: &[u8],
    values: &'php Zval,
    keep: Keep<'php, 'scan>,
) -> Result<()> {
    let Some(place) = scan.wants(name) else { return Ok(()) };
    match values.array() {
        Some(list) => entries(list).try_for_each(|(_, value)| push_value(scan, place, value, keep)),
        None => push_value(scan, place, values, keep),
    }
}

fn push_value<'php, 'scan>(
    scan: &mut HeaderScan<'scan>,
    place: usize,
    value: &'php Zval,
    keep: Keep<'php, 'scan>,
) -> Result<()> {
    if !is_unset(value) {
        scan.push(place, keep(bytes(value).ok_or_else(bridge::headers_unreadable)?));
    }
    Ok(())
}

fn bytes(value: &Zval) -> Option<&[u8]> {
    value.zend_str().map(ZendStr::as_bytes)
}

/// `getenv` gives false for a variable that is not set.
fn is_unset(value: &Zval) -> bool {
    value.is_null() || value.is_false()
}
