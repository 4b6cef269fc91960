//! One pass over a body, which checks that it is JSON and finds where each known field stands.
//!
//! Values stay as text here. So an odd one cannot fail the event, and money never meets a float.
//! serde gives a value's place only by parsing it twice, and does not count the levels of one that
//! it skips. So this steps through objects, arrays and plain strings itself. Numbers, literals and
//! escapes are `serde_json`'s to judge.

use serde::de::IgnoredAny;
use serde_json::Deserializer;
use wide::u8x16;

use super::fields::Span;
use super::{invalid_payload, json};
use crate::provider::{EnvelopeField, Facts, NoteField, lookup};
use crate::{Error, Result};

/// Hosts build `data` recursively, so depth is bounded here for all of them.
const MAX_DEPTH: usize = 128;

/// Where each field's JSON text is. Of a repeated key the last counts, as it does in the JSON
/// parsers of Python, Node and PHP.
#[derive(Default)]
pub(super) struct Scan {
    pub envelope: [Span; EnvelopeField::COUNT],
    pub note: [Span; NoteField::COUNT],
}

impl Scan {
    pub fn of(facts: &Facts, body: &str) -> Result<Self> {
        let (mut scan, mut cursor) = (Self::default(), Cursor { body, at: 0 });
        let read = cursor.object(facts.envelope, |cursor, field| {
            let (start, is_data) = (cursor.at, field == Some(EnvelopeField::Data));
            if is_data {
                scan.note = Default::default();
            }
            let is_plain = if is_data && cursor.rest().starts_with(b"{") {
                cursor.object(facts.note, |cursor, field| {
                    let span = cursor.value(2)?;
                    field.into_iter().for_each(|field| scan.note[field as usize] = span);
                    Some(())
                })?;
                false
            } else {
                cursor.value(1)?.is_plain
            };
            let span = Span { start, end: cursor.at, is_plain };
            field.into_iter().for_each(|field| scan.envelope[field as usize] = span);
            Some(())
        });
        cursor.skip_space();
        if read.is_some() && cursor.rest().is_empty() { Ok(scan) } else { Err(refusal(body)) }
    }
}

#[cold]
fn refusal(body: &str) -> Error {
    if body.starts_with('\u{feff}') {
        return invalid_payload("it starts with a byte order mark, which JSON forbids");
    }
    if !body.trim_ascii_start().starts_with('{') {
        return invalid_payload("it is not a JSON object");
    }
    match serde_json::from_str::<IgnoredAny>(body) {
        Err(error) => invalid_payload(format_args!("it is not valid JSON: {error}")),
        Ok(_) => invalid_payload("it is nested deeper than 128 levels"),
    }
}

/// Each step returns `None` if the body is to be refused.
struct Cursor<'a> {
    body: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// Calls `member` at each value of an object, with the field that its key names in `table`.
    fn object<F: Copy>(
        &mut self,
        table: &[(&str, F)],
        mut member: impl FnMut(&mut Self, Option<F>) -> Option<()>,
    ) -> Option<()> {
        // A provider writes its keys in the table's order, though not always all of them.
        let mut likely = table;
        self.list(*b"{}", |cursor| {
            let field = match likely.iter().position(|(key, _)| cursor.is_at(key)) {
                Some(index) => {
                    let (key, field) = likely[index];
                    (likely, cursor.at) = (&likely[index + 1..], cursor.at + key.len() + 2);
                    Some(field)
                }
                None => {
                    let Span { start, end, .. } = cursor.key()?;
                    lookup(table, &json::string(&cursor.body[start..end])?)
                }
            };
            cursor.colon()?;
            member(cursor, field)
        })
    }

    /// Calls `item` at each member of an object or an array.
    fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.punctuation(open)?;
        if self.punctuation(close).is_some() {
            return Some(());
        }
        loop {
            self.skip_space();
            item(self)?;
            if self.punctuation(b',').is_none() {
                return self.punctuation(close);
            }
        }
    }

    fn is_at(&self, key: &str) -> bool {
        matches!(self.rest().get(..key.len() + 2), Some([b'"', name @ .., b'"']) if name == key.as_bytes())
    }

    fn key(&mut self) -> Option<Span> {
        self.rest().starts_with(b"\"").then(|| self.value(0))?
    }

    fn colon(&mut self) -> Option<()> {
        self.punctuation(b':').map(|()| self.skip_space())
    }

    /// Steps over a value that stands inside `depth` objects and arrays.
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Option<Span> {
        let (start, plain) = (self.at, plain_string(self.rest()));
        match plain {
            Some(length) => self.at += length,
            None => self.other_value(depth)?,
        }
        Some(Span { start, end: self.at, is_plain: plain.is_some() })
    }

    fn other_value(&mut self, depth: usize) -> Option<()> {
        let inner = |cursor: &mut Self| cursor.value(depth + 1).map(drop);
        match self.rest().first()? {
            b'{' | b'[' if depth == MAX_DEPTH => None,
            b'{' => self.list(*b"{}", |cursor| {
                cursor.key()?;
                cursor.colon()?;
                inner(cursor)
            }),
            b'[' => self.list(*b"[]", inner),
            _ => {
                let mut values = Deserializer::from_str(&self.body[self.at..]).into_iter();
                let IgnoredAny = values.next()?.ok()?;
                self.at += values.byte_offset();
                Some(())
            }
        }
    }

    fn punctuation(&mut self, mark: u8) -> Option<()> {
        self.skip_space();
        (self.rest().first() == Some(&mark)).then(|| self.at += 1)
    }

    fn skip_space(&mut self) {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.body.as_bytes().get(self.at) {
            self.at += 1;
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.body.as_bytes()[self.at..]
    }
}

/// The length of a string with no escape, unless it is in the last few bytes.
fn plain_string(json: &[u8]) -> Option<usize> {
    let text = json.strip_prefix(b"\"")?;
    let end = text.as_chunks().0.iter().enumerate().find_map(|(index, &chunk)| {
        let bytes = u8x16::from(chunk);
        let control = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
        let marks = bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'));
        let stops = (control | marks).to_bitmask();
        (stops != 0).then(|| index * 16 + stops.trailing_zeros() as usize)
    })?;
    (text[end] == b'"').then_some(end + 2)
}
