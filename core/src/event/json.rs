//! The places where JSON's grammar allows more than `serde_json` or a host language can hold.

use std::borrow::Cow;
use std::fmt;

use memchr::memchr_iter;
use serde::de::{Deserializer, IgnoredAny, Visitor};
use serde_json::Value;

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

/// Decodes a valid JSON string without losing a lone surrogate, which becomes its three bytes of
/// WTF-8. Any other string gives its UTF-8. So two different strings never give the same bytes.
pub(crate) fn exact_string(raw: &str) -> Option<Cow<'_, [u8]>> {
    struct Bytes;
    impl Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::Deserializer::from_str(raw).deserialize_bytes(Bytes).ok().map(Cow::Owned)
    } else {
        Some(Cow::Borrowed(inner.as_bytes()))
    }
}

/// Builds valid, well-formed JSON text into a value. A number too large for a float is `null`.
pub(crate) fn to_value(json: &str) -> Value {
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&without_huge_numbers(json)))
        .unwrap_or_default()
}

/// Rewrites the text in one pass, so that the cost does not depend on how deep the number is.
fn without_huge_numbers(json: &str) -> String {
    let (mut fixed, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find(|c| matches!(c, '"' | '-' | '0'..='9')) {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let Some(Ok(IgnoredAny)) = values.next() else { break };
        let (token, after) = rest[start..].split_at(values.byte_offset());
        let fits = token.starts_with('"') || serde_json::from_str::<f64>(token).is_ok();
        fixed.extend([&rest[..start], if fits { token } else { "null" }]);
        rest = after;
    }
    fixed + rest
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
