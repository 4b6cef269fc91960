//! Writes JSON objects, for samples and for the sender.

use std::fmt::{self, Write};

use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A JSON object that keeps its members' order and their exact text, amounts included.
#[derive(Debug, Clone, Default)]
pub(crate) struct Object(Vec<(String, String)>);

impl Object {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let object = parser.deserialize_map(Self::default())?;
        parser.end()?;
        Ok(object)
    }

    /// A member's JSON text. Of a repeated key, the last counts.
    pub fn get(&self, key: &str) -> Option<&str> {
        let (_, json) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(json)
    }

    #[cfg(feature = "_sender")]
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.set_json(key, serde_json::json!(value).to_string());
    }

    pub fn set_json(&mut self, key: &str, json: String) {
        match self.0.iter_mut().rfind(|(name, _)| name == key) {
            Some((_, old)) => *old = json,
            None => self.0.push((key.to_owned(), json)),
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, json) in other.0 {
            self.set_json(&key, json);
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('{')?;
        for (index, (key, json)) in self.0.iter().enumerate() {
            write!(f, "{}{}:{json}", if index == 0 { "" } else { "," }, quote(key))?;
        }
        f.write_char('}')
    }
}

impl<'a> Visitor<'a> for Object {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get().to_owned()));
        }
        Ok(self)
    }
}

/// A string as JSON text.
pub(super) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
