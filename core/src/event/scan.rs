//! One pass over a body, which checks that it is JSON and finds where each known field stands.
//!
//! Values stay as text here. So an odd one cannot fail the event, and money never meets a float.
//! serde gives a value's place only by parsing it twice, so this steps through the members of the
//! envelope and the note itself. Every key or value but a plain string is `serde_json`'s to judge.

use std::borrow::Cow;

use serde::de::IgnoredAny;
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
            if is_data && cursor.rest().starts_with(b"{") {
                cursor.object(facts.note, |cursor, field| {
                    let span = cursor.value(2)?;
                    field.into_iter().for_each(|field| scan.note[field as usize] = span);
                    Some(())
                })?;
            } else {
                cursor.value(1)?;
            }
            let span = Span { start, end: cursor.at };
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
        Err(error) if !json::is_deeper_than(MAX_DEPTH, body) => {
            invalid_payload(format_args!("it is not valid JSON: {error}"))
        }
        _ => invalid_payload("it is nested deeper than 128 levels"),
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
        self.punctuation(b'{')?;
        if self.punctuation(b'}').is_some() {
            return Some(());
        }
        // A provider writes its keys in the table's order, though not always all of them.
        let mut likely = table;
        loop {
            self.skip_space();
            let field = match likely.iter().position(|(key, _)| self.is_at(key)) {
                Some(index) => {
                    let (key, field) = likely[index];
                    (likely, self.at) = (&likely[index + 1..], self.at + key.len() + 2);
                    Some(field)
                }
                None => lookup(table, &self.key()?),
            };
            self.punctuation(b':')?;
            self.skip_space();
            member(self, field)?;
            if self.punctuation(b',').is_none() {
                return self.punctuation(b'}');
            }
        }
    }

    fn is_at(&self, key: &str) -> bool {
        matches!(self.rest().get(..key.len() + 2), Some([b'"', name @ .., b'"']) if name == key.as_bytes())
    }

    fn key(&mut self) -> Option<Cow<'a, str>> {
        let Span { start, end } = self.value(0)?;
        json::string(&self.body[start..end])
    }

    /// Steps over a value that stands inside `depth` objects.
    fn value(&mut self, depth: usize) -> Option<Span> {
        let start = self.at;
        self.at += plain_string(self.rest()).or_else(|| other_value(&self.body[start..], depth))?;
        Some(Span { start, end: self.at })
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

fn other_value(json: &str, depth: usize) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let value = &json[..values.byte_offset()];
    (!json::is_deeper_than(MAX_DEPTH - depth, value)).then_some(value.len())
}
