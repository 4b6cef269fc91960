//! Brazilian tax identifiers, checked on request. An event is never refused over one.

mod access_key;
mod cnpj;
mod document;

pub use access_key::AccessKey;
pub use cnpj::Cnpj;
pub use document::Document;

use crate::{Error, ErrorCode, Result};

/// Several times the longest identifier with all its punctuation.
const MAX_TYPED: usize = 256;

/// Drops the punctuation that people type or paste, and raises letters to upper case.
fn normalise(what: &str, typed: &str) -> Result<String> {
    if typed.len() > MAX_TYPED {
        return Err(invalid(what, "it is far too long"));
    }
    typed
        .chars()
        .filter(|&c| !is_separator(c))
        .map(|c| match c {
            '0'..='9' | 'A'..='Z' | 'a'..='z' => Ok(c.to_ascii_uppercase()),
            _ => Err(invalid(what, &format!("it has the character {c:?}"))),
        })
        .collect()
}

/// Word processors and PDFs add typographic dashes and invisible marks to what is copied.
fn is_separator(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '.' | '/' | '-' | '\u{200b}'..='\u{2015}' | '\u{2212}' | '\u{feff}')
}

/// The modulus 11 digit that CNPJs and both access keys share. A letter counts as its ASCII code
/// less 48, as a digit does.
pub(crate) fn check_digit(text: &str) -> char {
    let sum: u32 = (text.bytes().rev())
        .zip((2..=9).cycle())
        .map(|(byte, weight)| u32::from(byte - b'0') * weight)
        .sum();
    match sum % 11 {
        0 | 1 => '0',
        rest => char::from(b'0' + 11 - rest as u8),
    }
}

fn ends_in_check_digit(text: &str) -> bool {
    text.ends_with(check_digit(&text[..text.len() - 1]))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn invalid(what: &str, reason: &str) -> Error {
    Error::new(ErrorCode::InvalidIdentifier, format!("not a valid {what}: {reason}"))
}
