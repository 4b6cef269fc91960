//! The parts and options of a server's address, by name. Any value may be a piece of a password, so
//! no message repeats one.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Error, Result};

pub(super) struct Settings {
    /// The kind of server, for messages.
    product: &'static str,
    pub values: BTreeMap<&'static str, String>,
}

impl Settings {
    pub fn new(product: &'static str) -> Self {
        Self { product, values: BTreeMap::new() }
    }

    /// An empty value asks for the default.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |value: &str| value.trim().parse().map_err(|_| self.wrong(name));
        self.get(name).map(parse).transpose()
    }

    /// The meaning of a value that must be one of `choices`. The first is the default.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let value = self.get(name).unwrap_or(choices[0].0);
        match choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)) {
            Some(&(_, meaning)) => Ok(meaning),
            None => {
                let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
                Err(self.refuse(name, format_args!("must be one of: {}", words.join(", "))))
            }
        }
    }

    /// Stores a part of the URL, unless it is empty.
    pub fn set_part(&mut self, name: &'static str, encoded: &str) -> Result<()> {
        if !encoded.is_empty() {
            self.values.insert(name, self.decode(encoded)?);
        }
        Ok(())
    }

    pub fn decode(&self, encoded: &str) -> Result<String> {
        let decoded = percent_decode_str(encoded).decode_utf8().ok();
        decoded.filter(|text| !text.contains('\0')).map(Into::into).ok_or_else(|| self.malformed())
    }

    /// A URL with nothing but options, in a fixed order. It reads back as the same settings.
    pub fn to_url(&self, scheme: &str) -> String {
        let option = |(name, value): (_, &String)| {
            format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        format!("{scheme}://?{}", self.values.iter().map(option).collect::<Vec<_>>().join("&"))
    }

    pub fn refuse(&self, name: &str, why: impl Display) -> Error {
        Error::config(format!("the {} option {name} {why}", self.product))
    }

    pub fn wrong(&self, name: &str) -> Error {
        self.refuse(name, "has a wrong value")
    }

    /// Refuses an option of `query`. It is named, unless it could be part of a password that was not
    /// percent-encoded.
    pub fn unsupported(&self, name: &str, query: &str) -> Error {
        let is_word =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        // Either may have been decoded, and MySQL's names may be spelt in many ways.
        let plain = |text| {
            percent_decode_str(text).decode_utf8_lossy().to_lowercase().replace(['-', '_'], "")
        };
        let after_password = plain(query)
            .split_once("password=")
            .is_some_and(|(_, rest)| rest.contains(&plain(name)));
        if is_word && !after_password && !query.contains('@') {
            self.refuse(name, "is not supported")
        } else {
            Error::config(format!(
                "{}, or it has an option that is not supported",
                self.malformed()
            ))
        }
    }

    pub fn malformed(&self) -> Error {
        Error::config(format!(
            "the {} URL is not scheme://user:password@host:port/database, \
             with any @, /, ?, #, & or % in the password percent-encoded",
            self.product
        ))
    }
}
