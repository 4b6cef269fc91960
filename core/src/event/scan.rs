//! One pass over a body, which checks that it is JSON and records where each object's members are.
//!
//! serde gives a value's place only by parsing it twice, and does not count the levels of one that
//! it skips. So this steps through objects, arrays and plain strings itself. Numbers, literals and
//! escapes are left to `serde_json`.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Deserializer;
use wide::u8x16;

use super::{invalid_payload, json};
use crate::{Error, Result};

/// Hosts build `data` recursively, so depth is bounded here for all of them.
const MAX_DEPTH: usize = 128;

/// Ends a chain of members: no index is this large.
const NO_MEMBER: u32 = u32::MAX;

/// Where a value's text is in the body.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub start: u32,
    pub end: u32,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// A string with no escape, whose text is what stands between its quotes.
    PlainString,
    /// An object, with the index of its last member.
    Object(u32),
    Other,
}

impl Place {
    pub const ABSENT: Self = Self { start: 0, end: 0, shape: Shape::Other };
}

/// A key and its value.
pub(super) struct Member {
    /// The key's JSON text, quotes included.
    key: Range<u32>,
    /// The key's length once it is unescaped, which rules out most members of a search.
    key_length: u32,
    pub value: Place,
    /// The index of the member before it in the same object.
    pub previous: u32,
}

impl Member {
    #[inline(always)]
    pub fn has_key(&self, body: &str, key: &str) -> bool {
        if self.key_length as usize != key.len() {
            return false;
        }
        let (start, end) = (self.key.start as usize, self.key.end as usize);
        if end - start == key.len() + 2 {
            return body.as_bytes()[start + 1..][..key.len()] == *key.as_bytes();
        }
        json::string(&body[start..end]).is_some_and(|own| own == key)
    }
}

/// Returns the body's own place, and the members of all its objects.
pub(super) fn scan(body: &str) -> Result<(Place, Vec<Member>)> {
    if u32::try_from(body.len()).is_err() {
        return Err(invalid_payload("it is 4 GiB or more"));
    }
    if body.starts_with('\u{feff}') {
        return Err(invalid_payload("it starts with a byte order mark, which JSON forbids"));
    }
    if !body.trim_ascii_start().starts_with('{') {
        return Err(invalid_payload("it is not a JSON object"));
    }
    let mut scanner = Scanner { body, members: Vec::with_capacity(32) };
    match scanner.value(body.as_bytes(), 0) {
        Some((root, rest)) if skip_space(rest).is_empty() => Ok((root, scanner.members)),
        _ => Err(why_refused(body)),
    }
}

fn why_refused(body: &str) -> Error {
    match serde_json::from_str::<IgnoredAny>(body) {
        Err(error) => invalid_payload(format_args!("it is not valid JSON: {error}")),
        Ok(_) => invalid_payload("it is nested deeper than 128 levels"),
    }
}

/// Each step takes the rest of the body from where a value is due, and returns what it found and
/// the rest after it. It returns `None` if the body is to be refused.
struct Scanner<'a> {
    body: &'a str,
    members: Vec<Member>,
}

type Step<'a, T> = Option<(T, &'a [u8])>;

impl<'a> Scanner<'a> {
    /// Steps over a value that stands inside `depth` objects and arrays.
    #[inline(always)]
    fn value(&mut self, text: &'a [u8], depth: usize) -> Step<'a, Place> {
        match after_plain_string(text) {
            Some(rest) => Some((self.place(text, rest, Shape::PlainString), rest)),
            None => self.other_value(text, depth),
        }
    }

    fn other_value(&mut self, text: &'a [u8], depth: usize) -> Step<'a, Place> {
        let (shape, rest) = match text.first()? {
            b' ' | b'\t' | b'\n' | b'\r' => return self.value(skip_space(text), depth),
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' => self.object(text, depth + 1)?,
            b'[' => (Shape::Other, items(text, b']', |item| Some(self.value(item, depth + 1)?.1))?),
            _ => {
                let mut values = Deserializer::from_slice(text).into_iter();
                let IgnoredAny = values.next()?.ok()?;
                (Shape::Other, &text[values.byte_offset()..])
            }
        };
        Some((self.place(text, rest, shape), rest))
    }

    fn object(&mut self, text: &'a [u8], depth: usize) -> Step<'a, Shape> {
        let mut previous = NO_MEMBER;
        let rest = items(text, b'}', |member| {
            let (Place { start, end, shape }, rest) = self.value(member, depth)?;
            let key_length = match shape {
                Shape::PlainString => end - start - 2,
                _ => json::string(&self.body[start as usize..end as usize])?.len() as u32,
            };
            let (value, rest) = self.value(after(b':', rest)?, depth)?;
            self.members.push(Member { key: start..end, key_length, value, previous });
            previous = self.members.len() as u32 - 1;
            Some(rest)
        })?;
        Some((Shape::Object(previous), rest))
    }

    fn place(&self, text: &[u8], rest: &[u8], shape: Shape) -> Place {
        let [start, end] = [text, rest].map(|tail| (self.body.len() - tail.len()) as u32);
        Place { start, end, shape }
    }
}

/// Steps over an object or an array. `item` steps over each of its items.
fn items<'a>(
    text: &'a [u8],
    close: u8,
    mut item: impl FnMut(&'a [u8]) -> Option<&'a [u8]>,
) -> Option<&'a [u8]> {
    let mut rest = &text[1..];
    if let Some(rest) = after(close, rest) {
        return Some(rest);
    }
    loop {
        rest = item(rest)?;
        match after(b',', rest) {
            Some(next) => rest = next,
            None => return after(close, rest),
        }
    }
}

/// The rest after a punctuation mark, if that comes next.
fn after(mark: u8, text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(&[mark]).or_else(|| skip_space(text).strip_prefix(&[mark]))
}

fn skip_space(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = text {
        text = rest;
    }
    text
}

/// The rest after a string with no escape. It is `None` for anything else, and may be for a string
/// in the body's last 16 bytes.
///
/// Most of a body is strings. Looking at one byte at a time makes verifying a sixth slower.
#[inline(always)]
fn after_plain_string(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"\"")?;
    loop {
        let (&chunk, later) = rest.split_first_chunk()?;
        let bytes = u8x16::from(chunk);
        let control = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
        let marks = bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'));
        let stops = (control | marks).to_bitmask() as u16;
        if stops != 0 {
            return rest[stops.trailing_zeros() as usize..].strip_prefix(b"\"");
        }
        rest = later;
    }
}
