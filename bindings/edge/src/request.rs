//! Reads a request, which is a row of fields.
//!
//! A field is its length as a little-endian `i32`, or -1 for null, and then its bytes. Text is
//! UTF-8, and a number is written as text. A list is its length and then its items. Only
//! `lib/instance.js` writes requests, so a malformed one is a bug, and panics.

pub struct Request<'a>(&'a [u8]);

impl<'a> Request<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        self.field().expect("bytes are not null")
    }

    pub fn text(&mut self) -> &'a str {
        self.optional_text().expect("text is not null")
    }

    pub fn optional_text(&mut self) -> Option<&'a str> {
        self.field().map(|bytes| str::from_utf8(bytes).expect("text is UTF-8"))
    }

    pub fn number(&mut self) -> Option<f64> {
        self.optional_text().map(|text| text.parse().expect("a number is well written"))
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let length: usize = self.text().parse().expect("a list starts with its length");
        (0..length).map(|_| item(self)).collect()
    }

    fn field(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk().expect("a field is left");
        self.0 = rest;
        let length = usize::try_from(i32::from_le_bytes(*length)).ok()?;
        Some(self.0.split_off(..length).expect("a field is whole"))
    }
}
