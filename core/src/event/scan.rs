//! One pass over a body, which checks that it is JSON and records where each object's members are.
//!
//! serde gives a value's place only by parsing it twice, and does not count the levels of one that
//! it skips. So this steps through objects, arrays and plain strings itself. Numbers, literals and
//! escapes are left to `serde_json`.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::{invalid_payload, json};
use crate::{Error, Result};

/// Hosts build `data` recursively, so depth is bounded here for all of them.
const MAX_DEPTH: usize = 128;

/// Ends a chain of members: no index is this large.
const NO_MEMBER: u32 = u32::MAX;

/// Where a value's text is in the body.
#[derive(Clone, Copy)]
pub(super) struct Place {
    start: u32,
    end: u32,
    /// For an object, the index of its last member.
    pub last_member: u32,
}

impl Place {
    pub const ABSENT: Self = Self { start: 0, end: 0, last_member: NO_MEMBER };

    pub fn of(self, body: &str) -> &str {
        &body[self.start as usize..self.end as usize]
    }
}

/// A key and its value.
pub(super) struct Member {
    key: Place,
    key_has_escapes: bool,
    pub value: Place,
    /// The index of the member before it in the same object.
    pub previous: u32,
}

impl Member {
    pub fn has_key(&self, body: &str, key: &str) -> bool {
        if self.key_has_escapes {
            return json::string(self.key.of(body)).is_some_and(|own| own == key);
        }
        let (start, end) = (self.key.start as usize + 1, self.key.end as usize - 1);
        end - start == key.len() && &body.as_bytes()[start..end] == key.as_bytes()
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
    let mut scanner = Scanner { body, at: 0, members: Vec::with_capacity(32) };
    match scanner.value(0) {
        Some(root) if scanner.peek().is_none() => Ok((root, scanner.members)),
        _ => Err(why_refused(body)),
    }
}

fn why_refused(body: &str) -> Error {
    match serde_json::from_str::<IgnoredAny>(body) {
        Err(error) => invalid_payload(format_args!("it is not valid JSON: {error}")),
        Ok(_) => invalid_payload("it is nested deeper than 128 levels"),
    }
}

/// Each step returns `None` if the body is to be refused.
struct Scanner<'a> {
    body: &'a str,
    at: usize,
    members: Vec<Member>,
}

impl Scanner<'_> {
    /// Steps over a value that stands inside `depth` objects and arrays.
    fn value(&mut self, depth: usize) -> Option<Place> {
        let first = self.peek()?;
        let (start, mut last_member) = (self.at, NO_MEMBER);
        match first {
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' => self.items(b'}', |scanner| {
                last_member = scanner.member(depth + 1, last_member)?;
                Some(())
            })?,
            b'[' => self.items(b']', |scanner| scanner.value(depth + 1).map(drop))?,
            b'"' if self.plain_string() => {}
            _ => self.other_value()?,
        }
        Some(Place { start: start as u32, end: self.at as u32, last_member })
    }

    /// Steps over an object or an array, and calls `item` for each of its items.
    fn items(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        if self.take(close) {
            return Some(());
        }
        loop {
            item(self)?;
            if !self.take(b',') {
                return self.take(close).then_some(());
            }
        }
    }

    /// Records a key and its value, and returns their index.
    fn member(&mut self, depth: usize, previous: u32) -> Option<u32> {
        if self.peek()? != b'"' {
            return None;
        }
        let start = self.at as u32;
        let key_has_escapes = !self.plain_string();
        if key_has_escapes {
            self.other_value()?;
        }
        let key = Place { start, end: self.at as u32, last_member: NO_MEMBER };
        if !self.take(b':') {
            return None;
        }
        let value = self.value(depth)?;
        self.members.push(Member { key, key_has_escapes, value, previous });
        Some(self.members.len() as u32 - 1)
    }

    /// Steps over the string that starts here, unless it has an escape or is not valid.
    fn plain_string(&mut self) -> bool {
        let text = &self.body.as_bytes()[self.at + 1..];
        match text.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
            Some(end) if text[end] == b'"' => {
                self.at += end + 2;
                true
            }
            _ => false,
        }
    }

    /// Steps over a number, a literal or a string with escapes.
    fn other_value(&mut self) -> Option<()> {
        let mut values = Deserializer::from_str(&self.body[self.at..]).into_iter();
        let IgnoredAny = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(())
    }

    /// Steps over a punctuation mark, if it comes next.
    fn take(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        self.at += usize::from(is_next);
        is_next
    }

    /// Skips white space, and returns the byte after it.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.body.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}
