//! Reads a delivery as people save it: the body alone, a whole HTTP request, or an AWS Lambda event.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bridge::{HeaderNames, PROVIDERS};
use fiscalhook::{Provider, Result};
use httparse::{EMPTY_HEADER, Status};

pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();
const MAX_HEADERS: usize = 200;

/// A delivery's headers and body. No byte of the body is altered. It has no `Debug`, because a
/// header may hold a token.
#[derive(Default)]
pub struct Capture {
    /// Empty if the input was a body alone.
    pub headers: Vec<(String, String)>,
    /// The body, less any HTTP framing.
    pub body: Vec<u8>,
    /// Whether that framing was a Lambda event's base64.
    pub was_base64: bool,
}

/// Both payload versions have these.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct LambdaEvent {
    headers: BTreeMap<String, String>,
    body: Option<String>,
    is_base64_encoded: bool,
}

impl Capture {
    /// Takes the input for a request if it starts with a request line or a header.
    pub fn read(input: &[u8]) -> Result<Self> {
        if let Ok(event) = serde_json::from_slice(input.strip_prefix(BOM).unwrap_or(input)) {
            return Self::of_lambda(event);
        }
        let Some(head) = start_of_headers(input) else {
            return Ok(Self { body: input.to_vec(), ..Self::default() });
        };
        let unreadable = |why: &dyn std::fmt::Display| {
            bridge::invalid_config(format!("the captured request cannot be read: {why}"))
        };
        let mut slots = [EMPTY_HEADER; MAX_HEADERS];
        let (length, found) = match httparse::parse_headers(head, &mut slots) {
            Ok(Status::Complete(parsed)) => parsed,
            Ok(Status::Partial) => return Err(unreadable(&"no blank line ends its headers")),
            Err(error) => return Err(unreadable(&error)),
        };
        let pair =
            |it: &httparse::Header| (it.name.into(), String::from_utf8_lossy(it.value).into());
        let mut capture = Self { headers: found.iter().map(pair).collect(), ..Self::default() };
        capture.body = capture.unframed(&head[length..]);
        Ok(capture)
    }

    /// A base64 body is decoded, as the function must do too.
    fn of_lambda(event: LambdaEvent) -> Result<Self> {
        let mut body = event.body.unwrap_or_default().into_bytes();
        if event.is_base64_encoded {
            body = BASE64_STANDARD.decode(body).map_err(|_| {
                bridge::invalid_config(
                    "the Lambda event says that its body is base64, and it is not",
                )
            })?;
        }
        Ok(Self {
            headers: Vec::from_iter(event.headers),
            body,
            was_base64: event.is_base64_encoded,
        })
    }

    /// Uses a signature given apart: the header's value, or its line as copied from a log or a dump.
    pub fn set_signature(&mut self, names: HeaderNames, pasted: &str) {
        let plain = pasted.to_ascii_lowercase().replace('_', "-");
        let known = PROVIDERS.iter().map(|it| it.signature_header()).chain([names.signature]);
        // The longest, because one name may be the end of another.
        let named = known.filter_map(|name| {
            let end = plain.find(&name.to_ascii_lowercase())? + name.len();
            let is_line =
                pasted[end..].trim_start_matches(['"', '\'', ']', ' ']).starts_with([':', '=']);
            (is_line && !name.is_empty()).then(|| (name, &pasted[end..]))
        });
        let is_mark = |c: char| c.is_whitespace() || "\"'“”[],\u{feff}".contains(c);
        let (name, value) =
            named.max_by_key(|(name, _)| name.len()).unwrap_or((names.signature, pasted));
        let value =
            value.trim_start_matches(|c| is_mark(c) || ":=>".contains(c)).trim_end_matches(is_mark);
        self.headers.retain(|(given, _)| !given.eq_ignore_ascii_case(name));
        self.headers.push((name.to_owned(), value.to_owned()));
    }

    /// Which provider this is from, by its headers or else by its body. It proves nothing.
    pub fn provider(&self) -> Option<Provider> {
        let is_there =
            |name: &str| self.headers.iter().any(|(it, _)| it.eq_ignore_ascii_case(name));
        // A proxy may add `Authorization` to any request, so that is only the last resort.
        let by_header = |is_common: bool| {
            only(|it| {
                is_there(it.signature_header())
                    && is_common == (it.signature_header() == "Authorization")
            })
        };
        by_header(false).or_else(|| self.provider_by_body()).or_else(|| by_header(true))
    }

    pub fn provider_by_body(&self) -> Option<Provider> {
        only(|provider| bridge::is_body_of(provider, &self.body))
    }

    /// Tools often show a body with its framing undone, and editors add a line end after it.
    fn unframed(&self, rest: &[u8]) -> Vec<u8> {
        let header = |name: &str| self.headers.iter().find(|(it, _)| it.eq_ignore_ascii_case(name));
        let length = header("content-length").and_then(|(_, length)| length.trim().parse().ok());
        let declared = length.and_then(|length| rest.split_at_checked(length));
        match (header("transfer-encoding").and_then(|_| unchunked(rest)), declared) {
            (Some(body), _) => body,
            (None, Some((body, after))) if after.trim_ascii().is_empty() => body.to_vec(),
            _ => rest.to_vec(),
        }
    }
}

fn only(fits: impl Fn(Provider) -> bool) -> Option<Provider> {
    let mut fitting = PROVIDERS.iter().copied().filter(|&provider| fits(provider));
    fitting.next().filter(|_| fitting.next().is_none())
}

fn start_of_headers(input: &[u8]) -> Option<&[u8]> {
    let text = input.strip_prefix(BOM).unwrap_or(input).trim_ascii_start();
    let is_token = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    let (word, rest) = text.split_at(text.iter().position(|byte| !is_token(byte))?);
    match rest[0] {
        b' ' if matches!(&*word.to_ascii_uppercase(), b"POST" | b"PUT" | b"PATCH") => {
            Some(&rest[line_end(rest)? + 1..])
        }
        b':' if !word.is_empty() => Some(text),
        _ => None,
    }
}

fn unchunked(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let (line, after) = rest.split_at(line_end(rest).map_or(rest.len(), |end| end + 1));
        let digits = std::str::from_utf8(line).ok()?.split(';').next()?.trim();
        let (chunk, after) = after.split_at_checked(usize::from_str_radix(digits, 16).ok()?)?;
        if chunk.is_empty() {
            return Some(body);
        }
        body.extend(chunk);
        rest = after.strip_prefix(b"\r").unwrap_or(after).strip_prefix(b"\n")?;
    }
}

fn line_end(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| byte == b'\n')
}
