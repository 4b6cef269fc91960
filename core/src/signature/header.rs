//! The signature header's value.

use subtle::ConstantTimeEq;

use super::{MAX_HEADER, Secret, Tag};
use crate::{Error, ErrorCode, Result};

/// Any 18 digits fit an `i64`.
const MAX_TIMESTAMP_DIGITS: usize = 18;

/// A parsed header. It proves nothing until [`Signature::is_from`] says so.
pub(crate) struct Signature<'a> {
    /// Signed as the text that came, leading zeros included.
    timestamp: &'a [u8],
    /// Nearly every header has one tag, which then needs no allocation.
    first: Tag,
    others: Vec<Tag>,
}

impl<'a> Signature<'a> {
    pub fn parse(value: &'a [u8]) -> Result<Self> {
        Self::usual(value).map_or_else(|| Self::any(value), Ok)
    }

    /// A short cut for a header exactly as the providers write it.
    fn usual(value: &'a [u8]) -> Option<Self> {
        let (timestamp, rest) = value.strip_prefix(b"t=")?.split_first_chunk::<10>()?;
        let first = decode(rest.strip_prefix(b",v1=")?)?;
        timestamp.iter().all(u8::is_ascii_digit).then(|| Self { timestamp, first, others: vec![] })
    }

    fn any(value: &'a [u8]) -> Result<Self> {
        if value.len() > MAX_HEADER {
            return Err(malformed("it is longer than 4096 bytes"));
        }
        let mut timestamp = None;
        let mut first = None;
        let mut others = Vec::new();
        for (name, text) in fields(value) {
            match name {
                b"t" if *timestamp.get_or_insert(text) != text => {
                    return Err(malformed("it has two different t values"));
                }
                b"v1" if first.is_none() => first = decode(text),
                b"v1" => others.extend(decode(text)),
                _ => {}
            }
        }
        let timestamp = timestamp.ok_or_else(|| malformed("it has no t"))?;
        if !(1..=MAX_TIMESTAMP_DIGITS).contains(&timestamp.len())
            || !timestamp.iter().all(u8::is_ascii_digit)
        {
            return Err(malformed("t is not 1 to 18 digits"));
        }
        let first = first.ok_or_else(|| malformed("it has no v1 of 64 hex digits"))?;
        Ok(Self { timestamp, first, others })
    }

    pub fn seconds(&self) -> i64 {
        let digits = self.timestamp.iter();
        digits.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'))
    }

    pub fn is_from(&self, secret: &Secret, body: &[u8]) -> bool {
        let expected = words(&secret.tag(self.timestamp, body));
        std::iter::once(&self.first)
            .chain(&self.others)
            .any(|tag| words(tag).ct_eq(&expected).into())
    }
}

fn fields(value: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b',', value).chain([value.len()]);
    ends.filter_map(move |end| {
        let field = &value[start..end];
        start = end + 1;
        let equals = field.iter().position(|&byte| byte == b'=')?;
        Some((field[..equals].trim_ascii(), field[equals + 1..].trim_ascii()))
    })
}

fn decode(text: &[u8]) -> Option<Tag> {
    let mut tag = Tag::default();
    hex::decode_to_slice(text, &mut tag).ok()?;
    Some(tag)
}

/// `subtle` pays for an optimisation barrier on each element, so it gets two instead of 32.
fn words(tag: &Tag) -> [u128; 2] {
    let (halves, _) = tag.as_chunks();
    [halves[0], halves[1]].map(u128::from_ne_bytes)
}

fn malformed(reason: &str) -> Error {
    Error::new(
        ErrorCode::MalformedSignature,
        format!("the signature header is not t=<Unix seconds>,v1=<64 hex digits>: {reason}"),
    )
}
