//! Reads a field's JSON text as a typed value, when it is asked for. An odd shape gives `None`.

use std::borrow::Cow;
use std::sync::OnceLock;

use jiff::Timestamp;

use super::json;
use crate::clock;

/// The largest integer that JavaScript holds exactly.
const MAX_INTEGER: u64 = (1 << 53) - 1;

/// A place in the body. That of an absent field is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    /// It is known to be a string with no escape.
    pub is_plain: bool,
}

/// The known fields of one object.
pub(super) struct Fields<const N: usize> {
    spans: [Span; N],
    /// Most strings have no escapes, and are lent from the body. The others are kept here.
    unescaped: OnceLock<Box<[OnceLock<Option<String>>; N]>>,
}

impl<const N: usize> Fields<N> {
    pub fn new(spans: [Span; N]) -> Self {
        Self { spans, unescaped: OnceLock::new() }
    }

    pub fn get<'a>(&'a self, body: &'a str, index: usize) -> Field<'a, N> {
        let Span { start, end, .. } = self.spans[index];
        Field { fields: self, index, raw: &body[start..end] }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a, const N: usize> {
    fields: &'a Fields<N>,
    index: usize,
    /// The JSON text, which is empty if the field is absent.
    pub raw: &'a str,
}

impl<'a, const N: usize> Field<'a, N> {
    pub fn string(self) -> Option<&'a str> {
        let text = self.raw.strip_prefix('"')?.strip_suffix('"')?;
        if self.fields.spans[self.index].is_plain || !text.contains('\\') {
            return Some(text);
        }
        let kept = self.fields.unescaped.get_or_init(|| Box::new([const { OnceLock::new() }; N]));
        kept[self.index].get_or_init(|| json::string(self.raw).map(Cow::into_owned)).as_deref()
    }

    /// A code or an id, which a provider may also write as a whole number.
    pub fn code(self) -> Option<&'a str> {
        self.string().or_else(|| is_digits(self.raw).then_some(self.raw))
    }

    /// [`code`](Self::code) as a part of an identity, where a lone surrogate must not be lost.
    pub fn exact(self) -> Option<Vec<u8>> {
        let text = self.code()?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return json::exact_string(self.raw);
        }
        Some(text.into())
    }

    /// The text of a number, which EmissorNFe often writes inside a string.
    pub fn number(self) -> &'a str {
        self.string().unwrap_or(self.raw)
    }

    pub fn integer(self) -> Option<u64> {
        let digits = Some(self.number()).filter(|text| is_digits(text))?;
        digits.parse().ok().filter(|&value| value <= MAX_INTEGER)
    }

    pub fn time(self) -> Option<Timestamp> {
        clock::parse(self.string()?)
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
