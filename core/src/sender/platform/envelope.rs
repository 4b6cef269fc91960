//! Checks an event to publish, and writes the bytes that every attempt will carry.

use serde_json::json;

use super::error::{Result, invalid};
use crate::event::{Quoted, json};
use crate::providers::{Draft, EnvelopeField, Object, Platform};
use crate::{Cnpj, Event, Kind, Provider, Timestamp, clock, testing};

/// Escaping can triple it, and that must still fit a receiver's default limit of 4 MiB.
const MAX_BYTES: usize = 1 << 20;

/// An id travels in a header too.
const MAX_ID_CHARS: usize = 200;

/// The provider's own spelling of a type.
pub(super) fn event_type(
    provider: Provider,
    name: &str,
    field: &'static str,
) -> Result<&'static str> {
    provider.event_type(name).ok_or_else(|| {
        let known = provider.event_types().collect::<Vec<_>>().join(", ");
        invalid(
            field,
            format!("{} is not an event type of {provider}, which has {known}", Quoted(name)),
        )
    })
}

/// Completes the JSON text of an envelope whose id and time are optional.
pub(super) fn complete(provider: Provider, text: &str, now: Timestamp) -> Result<Event> {
    if text.len() > MAX_BYTES {
        return Err(invalid("body", "it is over the limit of 1 MiB"));
    }
    let object = Object::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid("body", format!("it is not a JSON object: {error}")))?;
    let given = Given { platform: provider.platform()?, object };
    given.refuse_unknown_keys()?;

    let type_key = given.key(EnvelopeField::Type);
    let name =
        given.text(EnvelopeField::Type)?.ok_or_else(|| invalid(type_key, "it is required"))?;
    let event_type = event_type(provider, &name, type_key)?;
    if provider.kind_of(event_type) == Kind::Test {
        return Err(invalid(type_key, "the test event goes to one endpoint, by its test call"));
    }
    let data = given.json(EnvelopeField::Data).and_then(|data| Object::parse(data).ok());
    let data =
        data.ok_or_else(|| invalid(given.key(EnvelopeField::Data), "it must be an object"))?;
    let issuer = given.text(EnvelopeField::IssuerCnpj)?.map(|text| {
        json!(Cnpj::parse(&text).as_ref().map_or(text.as_str(), Cnpj::as_str)).to_string()
    });
    let draft = Draft {
        id: &given.id(now)?,
        event_type,
        created_at: given.created_at()?.unwrap_or(now),
        issuer_cnpj: issuer.as_deref(),
        r#ref: given.code(EnvelopeField::Ref)?,
        related_event_id: given.code(EnvelopeField::RelatedEventId)?,
        data: &data,
    };
    // Read back as a receiver would, so that nothing is stored that one must refuse.
    Event::parse(provider, given.platform.body(draft).as_bytes(), now)
        .map_err(|error| invalid("body", error))
}

pub(super) fn test_event(provider: Provider, now: Timestamp) -> Result<Event> {
    let name = provider.event_types().find(|name| provider.kind_of(name) == Kind::Test);
    // Only the body is wanted: each attempt is signed with its endpoint's own secret.
    let sample = testing::delivery(provider, name.unwrap_or_default(), "unused").created_at(now);
    Ok(Event::parse(provider, &sample.build()?.body, now)?)
}

struct Given {
    platform: &'static Platform,
    object: Object,
}

impl Given {
    fn key(&self, field: EnvelopeField) -> &'static str {
        self.platform.envelope_key(field).unwrap_or_default()
    }

    /// A mistyped key would otherwise be dropped without a word.
    fn refuse_unknown_keys(&self) -> Result<()> {
        let known: Vec<_> = self.platform.envelope.iter().map(|&(key, _)| key).collect();
        self.object.keys().find(|key| !known.contains(key)).map_or(Ok(()), |key| {
            let reason =
                format!("it has a field {}, and can have {}", Quoted(key), known.join(", "));
            Err(invalid("body", reason))
        })
    }

    fn json(&self, field: EnvelopeField) -> Option<&str> {
        self.object.get(self.key(field)).filter(|&json| json != "null")
    }

    fn text(&self, field: EnvelopeField) -> Result<Option<String>> {
        let text =
            |raw| json::string(raw).ok_or_else(|| invalid(self.key(field), "it must be text"));
        Ok(self.json(field).map(text).transpose()?.map(Into::into))
    }

    /// The JSON text of a field that is a string or a whole number.
    fn code(&self, field: EnvelopeField) -> Result<Option<&str>> {
        match self.json(field) {
            Some(raw) if !raw.starts_with('"') && raw.parse::<u64>().is_err() => {
                Err(invalid(self.key(field), "it must be text or a whole number"))
            }
            raw => Ok(raw),
        }
    }

    fn id(&self, now: Timestamp) -> Result<String> {
        let Some(id) = self.text(EnvelopeField::Id)? else {
            return Ok(self.platform.new_id(now)?);
        };
        if (1..=MAX_ID_CHARS).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
        {
            return Ok(id);
        }
        Err(invalid(
            self.key(EnvelopeField::Id),
            "it must be 1 to 200 ASCII characters, with no space",
        ))
    }

    fn created_at(&self) -> Result<Option<Timestamp>> {
        let field = EnvelopeField::CreatedAt;
        let reason = "it must be a time with its offset, such as 2026-10-04T15:50:12-03:00";
        let time = |text: String| {
            clock::parse(text.trim()).ok_or_else(|| invalid(self.key(field), reason))
        };
        self.text(field)?.map(time).transpose()
    }
}
