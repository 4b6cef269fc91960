//! Writes ids, times, envelopes and headers as each provider does.

use std::fmt::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::sign_at;
use crate::provider::{EnvelopeField, NoteField};
use crate::{Provider, Result, clock, random};

/// An event that is yet to be written.
pub(crate) struct Draft<'a> {
    pub provider: Provider,
    pub id: &'a str,
    pub event_type: &'a str,
    pub created_at: Timestamp,
    /// The JSON text of the envelope's issuer, as the next two are of its `ref` and `evento_id`.
    pub issuer_cnpj: Option<&'a str>,
    pub r#ref: Option<&'a str>,
    pub related_event_id: Option<&'a str>,
    pub data: &'a Object,
}

impl Draft<'_> {
    /// The body. EmissorNFe's envelope repeats the issuer and the `ref` of its data, unless
    /// it has its own.
    pub fn body(&self) -> String {
        let facts = self.provider.facts();
        let or_data = |own: Option<&str>, field| {
            own.or_else(|| self.data.get(facts.note_key(field)?)).map(str::to_owned)
        };
        let mut envelope = Object::default();
        for &(key, field) in facts.envelope {
            let value = match field {
                EnvelopeField::Id => Some(quote(self.id)),
                EnvelopeField::Type => Some(quote(self.event_type)),
                EnvelopeField::CreatedAt => Some(quote(&time(self.provider, self.created_at))),
                EnvelopeField::IssuerCnpj => or_data(self.issuer_cnpj, NoteField::IssuerCnpj),
                EnvelopeField::Ref => or_data(self.r#ref, NoteField::Ref),
                EnvelopeField::RelatedEventId => self.related_event_id.map(str::to_owned),
                EnvelopeField::Data => Some(self.data.to_string()),
            };
            if let Some(value) = value {
                envelope.set_json(key, value);
            }
        }
        match self.provider {
            Provider::EmissorNfe => escape_like_php(&envelope.to_string()),
            Provider::Emitza => envelope.to_string(),
        }
    }
}

/// A fresh id: a UUID at EmissorNFe, and a MongoDB ObjectId at emitza.
pub(crate) fn new_id(provider: Provider, now: Timestamp) -> Result<String> {
    Ok(match provider {
        Provider::EmissorNfe => {
            uuid::Builder::from_random_bytes(random::bytes()?).into_uuid().to_string()
        }
        Provider::Emitza => {
            format!("{:08x}{}", now.as_second() as u32, hex::encode(random::bytes::<8>()?))
        }
    })
}

pub(crate) fn time(provider: Provider, time: Timestamp) -> String {
    match provider {
        Provider::EmissorNfe => time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string(),
        Provider::Emitza => clock::format(time),
    }
}

/// The headers of one attempt, signed at `now`.
pub(crate) fn headers(
    provider: Provider,
    id: &str,
    event_type: &str,
    secret: &str,
    body: &[u8],
    now: i64,
) -> Result<Vec<(&'static str, String)>> {
    let facts = provider.facts();
    let mut headers = vec![
        ("Content-Type", "application/json".to_owned()),
        (facts.id_header, header_safe(id)),
        (facts.type_header, header_safe(event_type)),
        (facts.signature_header, sign_at(secret, body, now)?),
    ];
    headers.extend(facts.timestamp_header.map(|name| (name, now.to_string())));
    headers.extend(facts.user_agent.map(|agent| ("User-Agent", agent.to_owned())));
    Ok(headers)
}

/// These headers are only a courtesy: receivers read the body. So odd text is escaped and cut to
/// a size that any server takes, rather than refused.
fn header_safe(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_graphic() { safe.push(c) } else { safe.extend(c.escape_default()) }
    }
    safe.truncate(255);
    safe
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// PHP's `json_encode` escapes slashes and all but ASCII. Both occur only inside strings.
fn escape_like_php(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    let mut chars = json.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => escaped.extend([Some(c), chars.next()].into_iter().flatten()),
            '/' => escaped.push_str("\\/"),
            _ if c.is_ascii() => escaped.push(c),
            _ => {
                let mut units = [0; 2];
                escaped
                    .extend(c.encode_utf16(&mut units).iter().map(|unit| format!("\\u{unit:04x}")));
            }
        }
    }
    escaped
}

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

    #[cfg(feature = "delivery")]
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
