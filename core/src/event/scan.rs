//! One pass over a body, which checks that it is JSON and finds the text of each known field.
//!
//! Values stay as text here. So an odd one cannot fail the event, and money never meets a float.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::field::Span;
use super::{invalid_payload, json};
use crate::Result;
use crate::provider::{EnvelopeField, Facts, NoteField, lookup};

/// Hosts build `data` recursively, so depth is bounded here for all of them.
const MAX_DEPTH: usize = 128;

const JSON_SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

pub(super) type RawNote<'a> = [Option<&'a str>; NoteField::COUNT];

/// The JSON text of each field, as slices of the body. Of a repeated key the last counts, as it
/// does in the JSON parsers of Python, Node and PHP.
#[derive(Default)]
pub(super) struct Scan<'a> {
    pub envelope: [Option<&'a str>; EnvelopeField::COUNT],
    pub note: RawNote<'a>,
}

impl<'a> Scan<'a> {
    pub fn of(facts: &Facts, body: &'a str) -> Result<Self> {
        if body.starts_with('\u{feff}') {
            return Err(invalid_payload("it starts with a byte order mark, which JSON forbids"));
        }
        if !body.trim_start_matches(JSON_SPACE).starts_with('{') {
            return Err(invalid_payload("it is not a JSON object"));
        }
        if json::is_deeper_than(MAX_DEPTH, body) {
            return Err(invalid_payload("it is nested deeper than 128 levels"));
        }
        let mut scan = Self::default();
        let mut parser = serde_json::Deserializer::from_str(body);
        parser
            .deserialize_map(EnvelopeVisitor { facts, body, scan: &mut scan })
            .and_then(|()| parser.end())
            .map_err(|error| invalid_payload(format_args!("it is not valid JSON: {error}")))?;
        Ok(scan)
    }
}

struct EnvelopeVisitor<'s, 'a> {
    facts: &'s Facts,
    body: &'a str,
    scan: &'s mut Scan<'a>,
}

impl<'a> Visitor<'a> for EnvelopeVisitor<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an envelope")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        let Self { facts, body, scan } = self;
        let mut next = map.next_key::<&RawValue>()?;
        while let Some(key) = next {
            let field = find(facts.envelope, key);
            if field == Some(EnvelopeField::Data) {
                scan.note = RawNote::default();
                let start = value_start(body, key);
                if body[start..].starts_with('{') {
                    map.next_value_seed(NoteVisitor { facts, note: &mut scan.note })?;
                } else {
                    map.next_value::<IgnoredAny>()?;
                }
                next = map.next_key()?;
                scan.envelope[EnvelopeField::Data as usize] =
                    body.get(start..value_end(body, next));
            } else {
                read_value(&mut map, field.map(|field| &mut scan.envelope[field as usize]))?;
                next = map.next_key()?;
            }
        }
        Ok(())
    }
}

struct NoteVisitor<'s, 'a> {
    facts: &'s Facts,
    note: &'s mut RawNote<'a>,
}

impl<'a> DeserializeSeed<'a> for NoteVisitor<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for NoteVisitor<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a note")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key()? {
            let field = find(self.facts.note, key);
            read_value(&mut map, field.map(|field| &mut self.note[field as usize]))?;
        }
        Ok(())
    }
}

fn find<T: Copy>(table: &[(&str, T)], key: &RawValue) -> Option<T> {
    lookup(table, &json::string(key.get())?)
}

fn read_value<'a, M: MapAccess<'a>>(
    map: &mut M,
    slot: Option<&mut Option<&'a str>>,
) -> Result<(), M::Error> {
    let value: &RawValue = map.next_value()?;
    if let Some(slot) = slot {
        *slot = Some(value.get());
    }
    Ok(())
}

// serde gives either a value's text or its members, and asking for both would parse the note
// twice. So the text of `data` is taken from between its key and whatever follows it.

fn value_start(body: &str, key: &RawValue) -> usize {
    let after_key = &body[Span::of(body, key.get()).end..];
    let value = after_key.trim_start_matches(|c| c == ':' || JSON_SPACE.contains(&c));
    body.len() - value.len()
}

fn value_end(body: &str, next_key: Option<&RawValue>) -> usize {
    let limit = next_key.map_or(body.len(), |key| Span::of(body, key.get()).start);
    let before = body[..limit].trim_end_matches(JSON_SPACE);
    before.strip_suffix([',', '}']).unwrap_or(before).len()
}
