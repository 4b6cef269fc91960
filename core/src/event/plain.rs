//! An event as plain JSON values, and back: how it crosses a job queue.

use serde::Deserialize;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::Value;

use super::{Event, FieldValue, NOTE_FIELDS, Note};
use crate::{Document, Error, Result, clock};

impl Event {
    /// Rebuilds an event from the values that it serialises to. **No signature is checked**, so
    /// the values must come from a place that only your own program can write to.
    ///
    /// It reads `provider`, `body`, `signed_at` (or Node's and PHP's `signedAt`), `stale`,
    /// `account`, `attempt` and `origin`, and takes everything else from the body again. Of a
    /// query's event it also reads `kind`, `type` and `version`.
    pub fn from_trusted(values: &Value) -> Result<Self> {
        let text = |key: &str| values[key].as_str();
        let provider = text("provider").ok_or_else(|| not_an_event("provider"))?;
        let body = text("body").ok_or_else(|| not_an_event("body"))?;
        let signed_at = text("signed_at")
            .or_else(|| text("signedAt"))
            .and_then(clock::parse)
            .ok_or_else(|| not_an_event("signing time"))?;
        let stale = match &values["stale"] {
            Value::Null => false,
            stale => stale.as_bool().ok_or_else(|| not_an_event("stale"))?,
        };
        let account = match &values["account"] {
            Value::Null => None,
            account => Some(account.as_str().ok_or_else(|| not_an_event("account"))?),
        };
        let attempt = match &values["attempt"] {
            Value::Null => 1,
            attempt => u32::deserialize(attempt).map_err(|_| not_an_event("attempt"))?,
        };
        let (provider, body) = (provider.parse()?, body.as_bytes());
        let event = match text("origin") {
            Some("query") => {
                let kind = text("kind").ok_or_else(|| not_an_event("kind"))?;
                let r#type = text("type").ok_or_else(|| not_an_event("type"))?;
                Self::of_known_query(provider, body, kind, r#type, signed_at)?
                    .with_query_version(values["version"].as_i64())
            }
            Some("webhook") => Self::parse(provider, body, signed_at)?,
            None if values["origin"].is_null() => Self::parse(provider, body, signed_at)?,
            _ => return Err(not_an_event("origin")),
        };
        Ok(event.with_stale(stale).with_account(account).with_attempt(attempt))
    }
}

fn not_an_event(field: &str) -> Error {
    Error::config(format!(
        "these are not the values that an event converts to: they have no usable {field}"
    ))
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut event = serializer.serialize_struct("Event", 18)?;
        event.serialize_field("provider", self.provider().as_str())?;
        event.serialize_field("id", self.id())?;
        event.serialize_field("type", self.r#type())?;
        event.serialize_field("kind", self.kind().as_str())?;
        event.serialize_field("document", &self.document().map(Document::as_str))?;
        event.serialize_field("created_at", &self.created_at().map(clock::format))?;
        event.serialize_field("signed_at", &clock::format(self.signed_at()))?;
        event.serialize_field("issuer_cnpj", &self.issuer_cnpj())?;
        event.serialize_field("ref", &self.r#ref())?;
        event.serialize_field("related_event_id", &self.related_event_id())?;
        event.serialize_field("note", &self.note())?;
        event.serialize_field("data", self.data())?;
        event.serialize_field("body", self.body_text())?;
        event.serialize_field("version", &self.version())?;
        event.serialize_field("stale", &self.stale())?;
        event.serialize_field("account", &self.account())?;
        event.serialize_field("attempt", &self.attempt())?;
        event.serialize_field("origin", self.origin().as_str())?;
        event.end()
    }
}

impl Serialize for Note<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut note = serializer.serialize_struct("Note", NOTE_FIELDS.len())?;
        for field in NOTE_FIELDS {
            note.serialize_field(field.name(), &field.read(*self))?;
        }
        note.end()
    }
}

impl Serialize for FieldValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(text) | Self::Money(text) => text.serialize(serializer),
            Self::Integer(number) => number.serialize(serializer),
            Self::Time(time) => clock::format(time).serialize(serializer),
            Self::List(list) => Vec::from(list).serialize(serializer),
        }
    }
}
