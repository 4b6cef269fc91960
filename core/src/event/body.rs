//! A JSON body, with an index of where each value stands in its text.
//!
//! Values stay as text until they are asked for. So an odd one cannot fail the event, and money
//! never meets a float.

use std::borrow::Cow;

use jiff::Timestamp;

use super::json;
use super::scan::{Member, Place, Shape, scan};
use crate::{Result, clock};

/// A JSON object's text.
pub(crate) struct Body {
    text: Box<str>,
    root: Place,
    members: Vec<Member>,
}

impl Body {
    /// Checks that the bytes are one JSON object, and indexes it.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = std::str::from_utf8(bytes).map_err(|error| {
            super::invalid_payload(format_args!("it is not UTF-8 at byte {}", error.valid_up_to()))
        })?;
        let (root, members) = scan(text)?;
        Ok(Self { text: text.into(), root, members })
    }

    /// Text in which no value will be found.
    pub fn unread(text: &str) -> Self {
        Self { text: text.into(), root: Place::ABSENT, members: Vec::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Json<'_> {
        self.at(self.root)
    }

    pub(super) fn at(&self, place: Place) -> Json<'_> {
        Json { body: self, place }
    }
}

/// A value in a body, or the absence of one. Reading it as a type that it is not gives `None`.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    body: &'a Body,
    pub(super) place: Place,
}

impl<'a> Json<'a> {
    /// An object's member. Of a repeated key the last counts, as it does in the JSON parsers of
    /// Python, Node and PHP.
    #[inline(always)]
    pub fn get(self, key: &str) -> Self {
        let at = |place| self.body.at(place);
        let Shape::Object(mut next) = self.place.shape else { return at(Place::ABSENT) };
        while let Some(member) = self.body.members.get(next as usize) {
            if member.has_key(&self.body.text, key) {
                return at(member.value);
            }
            next = member.previous;
        }
        at(Place::ABSENT)
    }

    /// Whether there is a value, other than `null` or an empty string.
    pub fn is_set(self) -> bool {
        !matches!(self.raw(), "" | "null" | "\"\"")
    }

    pub fn is_object(self) -> bool {
        matches!(self.place.shape, Shape::Object(_))
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// The JSON text, with U+FFFD for any lone surrogate so that every language can parse it.
    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(self.raw()).filter(|raw| !raw.is_empty()).map(json::well_formed)
    }

    /// The JSON text of an array.
    pub fn array(self) -> Option<Cow<'a, str>> {
        if self.raw().starts_with('[') { self.text() } else { None }
    }

    #[inline]
    pub fn string(self) -> Option<Cow<'a, str>> {
        let Place { start, end, shape } = self.place;
        if shape == Shape::PlainString {
            return Some(self.body.text[start as usize + 1..end as usize - 1].into());
        }
        json::string(self.raw())
    }

    /// A code or an id, which a provider may write as a string or as a whole number.
    pub fn code(self) -> Option<Cow<'a, str>> {
        self.string().or_else(|| json::is_digits(self.raw()).then(|| self.raw().into()))
    }

    /// The text of what should be a number, which a provider may write inside a string.
    pub fn number(self) -> Option<Cow<'a, str>> {
        self.string().or_else(|| self.text())
    }

    /// An RFC 3339 time with its offset.
    pub fn time(self) -> Option<Timestamp> {
        clock::parse(&self.string()?)
    }

    /// [`string`](Self::string) for an identity, where a lone surrogate must not be lost.
    pub fn exact_string(self) -> Option<Cow<'a, [u8]>> {
        json::exact_string(self.raw())
    }

    /// [`code`](Self::code) for an identity.
    pub fn exact_code(self) -> Option<Cow<'a, [u8]>> {
        let raw = self.raw();
        if json::is_digits(raw) { Some(raw.as_bytes().into()) } else { self.exact_string() }
    }

    /// The JSON text as it came. It is empty if there is no value.
    pub fn raw(self) -> &'a str {
        &self.body.text[self.place.start as usize..self.place.end as usize]
    }
}
