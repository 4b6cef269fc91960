//! Spedy. One change may come under two event names, so the kind is read from the note's status.

mod samples;

use std::borrow::Cow;

use super::fields::{environment, padded_cnpj, state_in, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order, json};
use crate::scheme::standard_webhooks::StandardWebhooks;
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "spedy",
    scheme: &StandardWebhooks,
    decoder: &Spedy,
    events: &[
        ("invoice.authorized", Kind::Authorized),
        ("invoice.status_changed", Kind::Authorized),
        ("invoice.contingency", Kind::Pending),
        ("invoice.rejected", Kind::Rejected),
        ("invoice.denied", Kind::Denied),
        ("invoice.canceled", Kind::Cancelled),
        ("invoice.status_changed", Kind::Voided),
        // These are about other companies' notes.
        ("inbound_invoice.detected", Kind::Unknown),
        ("inbound_invoice.completed", Kind::Unknown),
        ("inbound_invoice.event", Kind::Unknown),
    ],
    rules: Rules { retry_delays: &[300, 1_800, 3_600, 14_400, 57_600], ..Rules::USUAL },
    unsigned_headers: &[],
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation = Imitation {
    samples: Samples { body: samples::body, ref_key: "integrationId" },
    platform: None,
};

const STATES: [(&str, Kind); 9] = [
    ("inContingent", Kind::Pending),
    ("created", Kind::Pending),
    ("enqueued", Kind::Pending),
    ("received", Kind::Pending),
    ("authorized", Kind::Authorized),
    ("rejected", Kind::Rejected),
    ("denied", Kind::Denied),
    ("canceled", Kind::Cancelled),
    ("disabled", Kind::Voided),
];

struct Spedy;

impl Decoder for Spedy {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (id, (r#type, _)) =
            (EventId::read_or_derive(body, "id"), SPEC.read_type(body.get("event")));
        if !r#type.starts_with("invoice.") {
            return Ok(Identity { id, r#type, kind: Kind::Unknown, document: None, r#ref: None });
        }
        let note = self.data(body);
        let document = match note.get("model").string().as_deref() {
            Some("productInvoice") => Some(Document::Nfe),
            Some("consumerInvoice") => Some(Document::Nfce),
            Some("serviceInvoice") => Some(Document::Nfse),
            _ => None,
        };
        let kind = state_in(&STATES, note.get("status"));
        Ok(Identity { id, r#type, kind, document, r#ref: reference(note).map(Cow::into_owned) })
    }

    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        NoteIdentity::new(&[("data.id", self.data(body).get("id").exact_code())])
    }

    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        body.get("data")
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        let message = || text(note.get("processingDetail").get("message"));
        // A code may also be a city's, or one of Spedy's own, which start with SPD.
        let sefaz_code = || {
            let code = note.get("processingDetail").get("code").code()?;
            (json::is_digits(&code) && source.document != Some(Document::Nfse)).then_some(code)
        };
        match field {
            NoteField::Id => note.get("id").code(),
            NoteField::Ref => reference(note),
            NoteField::IssuerCnpj => padded_cnpj(note.get("company").get("federalTaxNumber")),
            NoteField::Environment => environment(note.get("environmentType")),
            NoteField::Series => note.get("series").number(),
            NoteField::Number => note.get("number").number(),
            NoteField::AccessKey => text(note.get("accessKey")),
            NoteField::Protocol => note.get("authorization").get("protocol").code(),
            NoteField::AuthorizedAt => note.get("authorization").get("date").string(),
            NoteField::Status => text(note.get("status")),
            NoteField::Message | NoteField::Reason => message(),
            NoteField::SefazCode => sefaz_code(),
            NoteField::SefazMessage => sefaz_code().and_then(|_| message()),
            NoteField::Total => note.get("amount").number(),
            _ => None,
        }
    }

    fn query_kind(&self, note: Json<'_>) -> Kind {
        state_in(&STATES, note.get("status"))
    }

    fn query_envelope(&self, note: Json<'_>, event_type: &str) -> String {
        format!(r#"{{"event":{event_type},"data":{}}}"#, note.raw())
    }
}

/// A note that was made from an order has that order's reference.
fn reference(note: Json<'_>) -> Option<Cow<'_, str>> {
    text(note.get("integrationId")).or_else(|| note.get("order").get("transactionId").code())
}
