//! The key that names one NF-e or one national NFS-e.

use std::fmt;
use std::str::FromStr;

use super::{ends_in_check_digit, invalid, is_digits, normalise};
use crate::{Document, Error, Result};

const WHAT: &str = "access key";

#[rustfmt::skip]
const STATES: &[(&str, &str)] = &[
    ("11", "RO"), ("12", "AC"), ("13", "AM"), ("14", "RR"), ("15", "PA"), ("16", "AP"), ("17", "TO"),
    ("21", "MA"), ("22", "PI"), ("23", "CE"), ("24", "RN"), ("25", "PB"), ("26", "PE"), ("27", "AL"),
    ("28", "SE"), ("29", "BA"), ("31", "MG"), ("32", "ES"), ("33", "RJ"), ("35", "SP"), ("41", "PR"),
    ("42", "SC"), ("43", "RS"), ("50", "MS"), ("51", "MT"), ("52", "GO"), ("53", "DF"),
];

/// A checked access key: 44 characters for an NF-e, 50 for a national NFS-e.
///
/// ```
/// let key = fiscalhook::AccessKey::parse("NFe52060412ABC34501DE35550120000007801267301610")?;
/// assert_eq!((key.uf(), key.series(), key.number()), ("GO", Some(12), 780));
/// # Ok::<(), fiscalhook::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AccessKey {
    text: String,
    document: Document,
    uf: &'static str,
}

impl AccessKey {
    /// Reads a key in either letter case, with or without punctuation or the prefix `NFe` or `NFS`.
    pub fn parse(text: &str) -> Result<Self> {
        let typed = normalise(WHAT, text)?;
        let text = ["NFSE", "NFS", "NFE"]
            .iter()
            .find_map(|prefix| typed.strip_prefix(prefix))
            .unwrap_or(&typed);
        let (document, issuer) = match text.len() {
            44 => (Document::Nfe, 6),
            50 => (Document::Nfse, 9),
            length => {
                let reason =
                    format!("it has {length} letters and digits, not 44 (NF-e) or 50 (NFS-e)");
                return Err(invalid(WHAT, &reason));
            }
        };
        if !is_digits(&text[..issuer]) || !is_digits(&text[issuer + 12..]) {
            return Err(invalid(WHAT, "only the issuer's first 12 characters may be letters"));
        }
        if !ends_in_check_digit(text) {
            return Err(invalid(WHAT, "its check digit does not match, so a character is wrong"));
        }
        let &(_, uf) = (STATES.iter())
            .find(|&&(code, _)| code == &text[..2])
            .ok_or_else(|| invalid(WHAT, &format!("{} is no state's code", &text[..2])))?;
        let key = Self { text: text.to_owned(), document, uf };
        if !(1..=12).contains(&key.month()) {
            return Err(invalid(WHAT, &format!("{} is not a month", key.month())));
        }
        Ok(key)
    }

    /// The 44 or 50 characters, in upper case and without punctuation.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Which type of invoice the key names.
    pub fn document(&self) -> Document {
        match self.model() {
            Some("55") | None => self.document,
            Some("65") => Document::Nfce,
            Some(_) => Document::Other,
        }
    }

    /// The state's abbreviation, such as `SP`.
    pub fn uf(&self) -> &'static str {
        self.uf
    }

    /// The IBGE code of an NFS-e's municipality.
    pub fn municipality(&self) -> Option<&str> {
        (!self.is_nfe()).then(|| &self.text[..7])
    }

    /// The year of issue, with its century.
    pub fn year(&self) -> u16 {
        2000 + number(self.part(2, 36, 2)) as u16
    }

    /// The month of issue, from 1 to 12.
    pub fn month(&self) -> u8 {
        number(self.part(4, 38, 2)) as u8
    }

    /// The issuer's 14 characters: a CNPJ, or a CPF after `000`.
    pub fn issuer(&self) -> &str {
        self.part(6, 9, 14)
    }

    /// An NF-e's model: `55`, or `65` for a consumer note.
    pub fn model(&self) -> Option<&str> {
        self.is_nfe().then(|| &self.text[20..22])
    }

    /// An NF-e's series.
    pub fn series(&self) -> Option<u16> {
        self.is_nfe().then(|| number(&self.text[22..25]) as u16)
    }

    /// The note's number.
    pub fn number(&self) -> u64 {
        number(&self.text[if self.is_nfe() { 25..34 } else { 23..36 }])
    }

    /// How an NF-e was issued: `1` is the normal way, and the others are contingencies.
    pub fn emission_type(&self) -> Option<&str> {
        self.is_nfe().then(|| &self.text[34..35])
    }

    /// The random code that makes the key hard to guess.
    pub fn code(&self) -> &str {
        &self.text[if self.is_nfe() { 35..43 } else { 40..49 }]
    }

    /// The last digit.
    pub fn check_digit(&self) -> &str {
        self.part(43, 49, 1)
    }

    fn is_nfe(&self) -> bool {
        self.document == Document::Nfe
    }

    fn part(&self, nfe_start: usize, nfse_start: usize, length: usize) -> &str {
        let start = if self.is_nfe() { nfe_start } else { nfse_start };
        &self.text[start..start + length]
    }
}

fn number(digits: &str) -> u64 {
    digits.bytes().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))
}

impl FromStr for AccessKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl fmt::Display for AccessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
