//! Reads a field's JSON text as a typed value. An odd shape gives `None`, never an error.

use std::borrow::Cow;

use jiff::Timestamp;

use super::json;
use crate::clock;

/// The largest integer that JavaScript holds exactly.
const MAX_INTEGER: u64 = (1 << 53) - 1;

/// A place in the body.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// `part` must be a slice of `body`.
    pub fn of(body: &str, part: &str) -> Self {
        let start = part.as_ptr().addr() - body.as_ptr().addr();
        Self { start, end: start + part.len() }
    }

    pub fn get(self, body: &str) -> &str {
        &body[self.start..self.end]
    }
}

/// A field's text. Most have no escapes, and stay in the body instead of being copied.
pub(super) enum Text {
    InBody(Span),
    Decoded(Box<str>),
}

impl Text {
    pub fn string(body: &str, raw: Option<&str>) -> Option<Self> {
        Some(match json::string(raw?)? {
            Cow::Borrowed(text) => Self::InBody(Span::of(body, text)),
            Cow::Owned(text) => Self::Decoded(text.into()),
        })
    }

    /// A code or an id, which a provider may also write as a whole number.
    pub fn code(body: &str, raw: Option<&str>) -> Option<Self> {
        match raw? {
            digits if is_digits(digits) => Some(Self::InBody(Span::of(body, digits))),
            _ => Self::string(body, raw),
        }
    }

    pub fn get<'a>(&'a self, body: &'a str) -> &'a str {
        match self {
            Self::InBody(span) => span.get(body),
            Self::Decoded(text) => text,
        }
    }
}

/// The text of a number, which EmissorNFe often writes inside a string.
pub(super) fn number(raw: Option<&str>) -> Option<Cow<'_, str>> {
    raw.map(|raw| json::string(raw).unwrap_or(Cow::Borrowed(raw)))
}

pub(super) fn integer(raw: Option<&str>) -> Option<u64> {
    let digits = number(raw).filter(|text| is_digits(text))?;
    digits.parse().ok().filter(|&value| value <= MAX_INTEGER)
}

pub(super) fn time(raw: Option<&str>) -> Option<Timestamp> {
    clock::parse(&json::string(raw?)?)
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
