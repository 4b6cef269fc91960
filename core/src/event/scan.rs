//! One pass over a body, which checks that it is JSON and finds where each known field stands.
//!
//! Values stay as text here. So an odd one cannot fail the event, and money never meets a float.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::fields::Span;
use super::{invalid_payload, json};
use crate::Result;
use crate::provider::{EnvelopeField, Facts, NoteField};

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
        // The quick pass takes less than JSON allows: no escape in a key, no half of a surrogate
        // pair, no number beyond a float, and 127 levels. Only the thorough pass refuses a body.
        Self::pass::<&str, Walk>(facts, body).or_else(|_| {
            if body.starts_with('\u{feff}') {
                return Err(invalid_payload(
                    "it starts with a byte order mark, which JSON forbids",
                ));
            }
            if !body.trim_ascii_start().starts_with('{') {
                return Err(invalid_payload("it is not a JSON object"));
            }
            if json::is_deeper_than(MAX_DEPTH, body) {
                return Err(invalid_payload("it is nested deeper than 128 levels"));
            }
            Self::pass::<&RawValue, IgnoredAny>(facts, body)
                .map_err(|error| invalid_payload(format_args!("it is not valid JSON: {error}")))
        })
    }

    fn pass<'a, K: Key<'a>, V: Deserialize<'a>>(
        facts: &Facts,
        body: &'a str,
    ) -> serde_json::Result<Self> {
        let mut scan = Self::default();
        let mut parser = serde_json::Deserializer::from_str(body);
        let envelope =
            Members::<K, V> { facts, body, scan: &mut scan, in_note: false, types: PhantomData };
        let last = envelope.deserialize(&mut parser)?;
        parser.end()?;
        if let Some(field) = last {
            scan.envelope[field].end = end_before(body, body.len());
        }
        // Only the note's last field can still be open, and it ends where the note does.
        let note_end = scan.envelope[EnvelopeField::Data as usize].end;
        if let Some(last) = scan.note.iter_mut().find(|span| span.end < span.start) {
            last.end = end_before(body, note_end);
        }
        Ok(scan)
    }
}

/// Reads the members of the envelope or of its note, and returns the last if it is a known field.
///
/// serde gives a value's text only by parsing it twice. So a value is skipped, and its text is
/// taken to be what stands between its key and the next.
struct Members<'s, 'a, K, V> {
    facts: &'s Facts,
    body: &'a str,
    scan: &'s mut Scan,
    in_note: bool,
    types: PhantomData<(K, V)>,
}

impl<'a, K: Key<'a>, V: Deserialize<'a>> Visitor<'a> for Members<'_, 'a, K, V> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Option<usize>, M::Error> {
        let Self { facts, body, scan, in_note, types } = self;
        let mut open: Option<usize> = None;
        let mut likely = 0;
        while let Some(key) = map.next_key::<K>()? {
            let name = key.name();
            let (spans, field) = if in_note {
                (
                    &mut scan.note[..],
                    find(facts.note, &name, &mut likely).map(|field| field as usize),
                )
            } else {
                (
                    &mut scan.envelope[..],
                    find(facts.envelope, &name, &mut likely).map(|field| field as usize),
                )
            };
            let quoted = key.span(body);
            if let Some(before) = open {
                spans[before].end = end_before(body, quoted.start);
            }
            open = field;
            let start = start_after(body, quoted.end);
            if let Some(field) = field {
                spans[field] = Span { start, end: 0 };
            }
            if !in_note && field == Some(EnvelopeField::Data as usize) {
                scan.note = Default::default();
                if body.as_bytes().get(start) == Some(&b'{') {
                    map.next_value_seed(Members { facts, body, scan, in_note: true, types })?;
                    continue;
                }
            }
            map.next_value::<V>()?;
        }
        Ok(open)
    }
}

impl<'a, K: Key<'a>, V: Deserialize<'a>> DeserializeSeed<'a> for Members<'_, 'a, K, V> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Option<usize>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

/// A provider writes its keys in the table's order, so the search starts after the last one found.
fn find<T: Copy>(table: &[(&str, T)], key: &str, likely: &mut usize) -> Option<T> {
    let index = (*likely..table.len()).chain(0..*likely).find(|&index| table[index].0 == key)?;
    *likely = index + 1;
    Some(table[index].1)
}

/// Skips the colon after a key.
fn start_after(body: &str, key_end: usize) -> usize {
    let rest = body.as_bytes()[key_end..].trim_ascii_start();
    body.len() - rest.get(1..).unwrap_or_default().trim_ascii_start().len()
}

/// Backs over the comma or the closing brace that comes before `limit`.
fn end_before(body: &str, limit: usize) -> usize {
    body.as_bytes()[..limit]
        .trim_ascii_end()
        .split_last()
        .map_or(0, |(_, rest)| rest.trim_ascii_end().len())
}

/// A key that is borrowed from the body.
trait Key<'a>: Deserialize<'a> + Copy {
    /// Its place, quotes included.
    fn span(self, body: &str) -> Span;

    fn name(self) -> Cow<'a, str>;
}

impl<'a> Key<'a> for &'a str {
    fn span(self, body: &str) -> Span {
        let Span { start, end } = Span::of(body, self);
        Span { start: start - 1, end: end + 1 }
    }

    fn name(self) -> Cow<'a, str> {
        self.into()
    }
}

impl<'a> Key<'a> for &'a RawValue {
    fn span(self, body: &str) -> Span {
        Span::of(body, self.get())
    }

    fn name(self) -> Cow<'a, str> {
        json::string(self.get()).unwrap_or_default()
    }
}

/// Skips a value by visiting it, which makes `serde_json` count its levels. `IgnoredAny` does not.
struct Walk;

impl<'a> Deserialize<'a> for Walk {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'a> Visitor<'a> for Walk {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<Self, S::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<M: MapAccess<'a>>(self, mut members: M) -> Result<Self, M::Error> {
        while members.next_entry::<Self, Self>()?.is_some() {}
        Ok(self)
    }
}
