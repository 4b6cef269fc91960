//! The company number.

use std::fmt;
use std::str::FromStr;

use super::{ends_in_check_digit, invalid, is_digits, normalise};
use crate::{Error, Result};

const WHAT: &str = "CNPJ";

/// A checked CNPJ. Its first twelve characters may be letters.
///
/// ```
/// let cnpj = fiscalhook::Cnpj::parse("12.abc.345/01de-35")?;
/// assert_eq!(cnpj.as_str(), "12ABC34501DE35");
/// assert_eq!(cnpj.root(), "12ABC345");
/// # Ok::<(), fiscalhook::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cnpj(String);

impl Cnpj {
    /// Reads a CNPJ in either letter case, with or without punctuation.
    pub fn parse(text: &str) -> Result<Self> {
        let text = normalise(WHAT, text)?;
        if text.len() != 14 {
            let reason = format!("it has {} letters and digits, not 14", text.len());
            return Err(invalid(WHAT, &reason));
        }
        if !is_digits(&text[12..]) {
            return Err(invalid(WHAT, "its last two characters must be digits"));
        }
        if text.bytes().all(|byte| byte == b'0') {
            return Err(invalid(WHAT, "it is all zeros"));
        }
        if !ends_in_check_digit(&text[..13]) || !ends_in_check_digit(&text) {
            return Err(invalid(WHAT, "its check digits do not match, so a character is wrong"));
        }
        Ok(Self(text))
    }

    /// The 14 characters, in upper case and without punctuation.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first eight characters, which all of a company's branches share.
    pub fn root(&self) -> &str {
        &self.0[..8]
    }

    /// The four characters that name the branch.
    pub fn branch(&self) -> &str {
        &self.0[8..12]
    }

    /// The last two digits.
    pub fn check_digits(&self) -> &str {
        &self.0[12..]
    }

    /// The printed form, `12.ABC.345/01DE-35`.
    pub fn formatted(&self) -> String {
        let (root, branch, digits) = (self.root(), self.branch(), self.check_digits());
        format!("{}.{}.{}/{branch}-{digits}", &root[..2], &root[2..5], &root[5..])
    }
}

impl FromStr for Cnpj {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl fmt::Display for Cnpj {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
