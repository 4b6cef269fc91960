//! The value of the `Authorization` header, which must appear in no output.

use crate::failure::{Failure, Result};

pub const VARIABLE: &str = "FISCALHOOK_API_AUTHORIZATION";

pub struct Credential(String);

impl Credential {
    pub fn from_environment() -> Result<Self> {
        let given = std::env::var_os(VARIABLE).unwrap_or_default();
        let given = given.to_string_lossy();
        let value = match given.split_once(':') {
            Some((name, value)) if name.trim().eq_ignore_ascii_case("authorization") => value,
            _ => &given,
        };
        let value = value.trim();
        if value.is_empty() {
            return Err(Failure::usage(format!(
                "set {VARIABLE} to the whole value of the Authorization header, such as \
                 \"Bearer <token>\""
            )));
        }
        if !value.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
            return Err(Failure::usage(format!("{VARIABLE} must be one line of ASCII text")));
        }
        Ok(Self(value.into()))
    }

    pub fn header(&self) -> (&'static str, String) {
        ("Authorization", self.0.clone())
    }

    /// A server may repeat the credential, with or without its scheme.
    pub fn hidden_in(&self, text: &str) -> String {
        let token = self.0.split_once(' ').map_or(&*self.0, |(_, token)| token.trim());
        text.replace(token, "[credential]")
    }
}
