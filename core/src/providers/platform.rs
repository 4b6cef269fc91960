//! What the sender needs in order to imitate a provider: how it writes ids, times and envelopes.

use jiff::Timestamp;

use super::SampleRequest;
use super::object::{Object, quote};
use crate::Result;

/// A provider's side of its webhooks.
pub(crate) struct Platform {
    /// The envelope's keys, in the order in which the provider writes them.
    pub envelope: &'static [(&'static str, EnvelopeField)],
    /// How many endpoints an account may have.
    #[cfg_attr(not(feature = "_sender"), expect(dead_code))]
    pub max_endpoints: usize,
    /// Whether an endpoint may list the test event among its types. It comes either way.
    pub can_subscribe_to_test: bool,
    /// How its HTTP API names routes and fields.
    pub api: ApiLanguage,
    pub(super) new_id: fn(Timestamp) -> Result<String>,
    pub(super) time: fn(Timestamp) -> String,
    pub(super) body: fn(Draft<'_>) -> String,
}

/// The two HTTP APIs that the command's `serve` can speak.
#[derive(Debug, Clone, Copy)]
pub enum ApiLanguage {
    /// With `/webhooks`, `eventos` and `segredo`.
    Portuguese,
    /// With `/v1/webhooks`, `events` and `secret`.
    English,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EnvelopeField {
    Id,
    Type,
    CreatedAt,
    IssuerCnpj,
    Ref,
    RelatedEventId,
    Data,
}

/// An event that is yet to be written.
pub(crate) struct Draft<'a> {
    pub id: &'a str,
    pub event_type: &'a str,
    pub created_at: Timestamp,
    /// The JSON text of the envelope's issuer. The next two are JSON text as well.
    pub issuer_cnpj: Option<&'a str>,
    pub r#ref: Option<&'a str>,
    pub related_event_id: Option<&'a str>,
    pub data: &'a Object,
}

impl Platform {
    /// A fresh id for an event or an endpoint.
    pub fn new_id(&self, now: Timestamp) -> Result<String> {
        (self.new_id)(now)
    }

    /// A time as the provider writes it.
    pub fn time(&self, time: Timestamp) -> String {
        (self.time)(time)
    }

    /// An event's body, byte for byte as the provider would write it.
    pub fn body(&self, draft: Draft<'_>) -> String {
        (self.body)(draft)
    }

    /// A sample's body: `data` with the request's overrides, in the provider's envelope.
    pub(super) fn sample_body(
        &self,
        request: SampleRequest<'_>,
        mut data: Object,
        related_event_id: Option<&str>,
    ) -> Result<String> {
        let SampleRequest { event_type, id, created_at, now, overrides, .. } = request;
        let id = id.map_or_else(|| self.new_id(now), Ok)?;
        data.merge(overrides);
        Ok(self.body(Draft {
            id: &id,
            event_type,
            created_at,
            issuer_cnpj: None,
            r#ref: None,
            related_event_id,
            data: &data,
        }))
    }

    /// The provider's key for a field, if its envelope has that field.
    #[cfg(feature = "_sender")]
    pub fn envelope_key(&self, field: EnvelopeField) -> Option<&'static str> {
        self.envelope.iter().find(|&&(_, own)| own == field).map(|&(key, _)| key)
    }

    /// Writes the draft's fields as compact JSON, under the provider's keys.
    pub(super) fn write_envelope(&self, draft: Draft<'_>) -> String {
        let mut envelope = Object::default();
        for &(key, field) in self.envelope {
            let value = match field {
                EnvelopeField::Id => Some(quote(draft.id)),
                EnvelopeField::Type => Some(quote(draft.event_type)),
                EnvelopeField::CreatedAt => Some(quote(&self.time(draft.created_at))),
                EnvelopeField::IssuerCnpj => draft.issuer_cnpj.map(str::to_owned),
                EnvelopeField::Ref => draft.r#ref.map(str::to_owned),
                EnvelopeField::RelatedEventId => draft.related_event_id.map(str::to_owned),
                EnvelopeField::Data => Some(draft.data.to_string()),
            };
            if let Some(value) = value {
                envelope.set_json(key, value);
            }
        }
        envelope.to_string()
    }
}
