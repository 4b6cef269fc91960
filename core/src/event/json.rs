//! The places where JSON's grammar allows more than `serde_json` or a host language can hold.

use std::borrow::Cow;
use std::collections::BTreeMap;

use memchr::memchr_iter;
use serde_json::Value;
use serde_json::value::RawValue;

/// Decodes a valid JSON value's text, if it is a string.
pub(crate) fn string(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(&well_formed(raw)).ok().map(Cow::Owned)
    } else {
        Some(Cow::Borrowed(inner))
    }
}

/// Replaces each escape of half a surrogate pair with U+FFFD.
///
/// A JavaScript sender writes one when it cuts a message in the middle of an emoji. Rust and PHP
/// strings cannot hold it, and that is no reason to lose the event.
pub(crate) fn well_formed(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut fixed = Cow::Borrowed(json);
    let mut resume = 0;
    for at in memchr_iter(b'\\', json.as_bytes()) {
        if at < resume {
            continue;
        }
        resume = at + 2;
        match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => {
                resume = at + 12
            }
            Some(0xd800..=0xdfff) => fixed.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    fixed
}

/// Builds valid, well-formed JSON text into a value. A number too large for a float is `null`.
pub(crate) fn to_value(json: &str) -> Value {
    let member = |raw: &RawValue| to_value(raw.get());
    if let Ok(value) = serde_json::from_str(json) {
        value
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        items.into_iter().map(member).collect()
    } else if let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        members.into_iter().map(|(key, raw)| (key, member(raw))).collect()
    } else {
        Value::Null
    }
}
