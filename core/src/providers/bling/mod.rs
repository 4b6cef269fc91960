//! Bling. An event says only that a record changed. What became of the note is in its `situacao`.

mod samples;

use std::borrow::Cow;

use super::fields::{document_of_key, state_in, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::body_hmac::{BodyHmac, Hash};
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "bling",
    scheme: &BodyHmac { header: "X-Bling-Signature-256", hash: Hash::Sha256 },
    decoder: &Bling,
    events: &[
        ("invoice.updated", Kind::Authorized),
        ("invoice.created", Kind::Pending),
        ("invoice.updated", Kind::Rejected),
        ("invoice.updated", Kind::Denied),
        ("invoice.updated", Kind::Cancelled),
        ("consumer_invoice.updated", Kind::Authorized),
        ("consumer_invoice.created", Kind::Pending),
        // The record was erased, which cancels nothing.
        ("invoice.deleted", Kind::Unknown),
        ("consumer_invoice.deleted", Kind::Unknown),
    ],
    rules: Rules { time_limit: 5, ..Rules::USUAL },
    unsigned_headers: &[],
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation =
    Imitation { samples: Samples { body: samples::body, ref_key: "numero" }, platform: None };

const STATES: [(&str, Kind); 9] = [
    ("1", Kind::Pending),
    ("3", Kind::Pending),
    ("8", Kind::Pending),
    ("10", Kind::Pending),
    ("4", Kind::Rejected),
    ("5", Kind::Authorized),
    // The DANFE was printed.
    ("6", Kind::Authorized),
    ("2", Kind::Cancelled),
    ("9", Kind::Denied),
];

struct Bling;

impl Decoder for Bling {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (r#type, listed_kind) = SPEC.read_type(body.get("event"));
        let note = self.data(body);
        let is_own = listed_kind != Kind::Unknown && !is_incoming(note);
        let kind = if is_own { state_in(&STATES, note.get("situacao")) } else { Kind::Unknown };
        let document = match r#type.split_once('.') {
            Some(("invoice", _)) => Some(Document::Nfe),
            Some(("consumer_invoice", _)) => Some(Document::Nfce),
            _ => None,
        };
        let id = EventId::read_or_derive(body, "eventId");
        Ok(Identity { id, r#type, kind, document, r#ref: None })
    }

    /// One application receives for every company that installed it.
    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        let (event_type, _) = SPEC.read_type(body.get("event"));
        let resource = event_type.split('.').next().unwrap_or_default();
        NoteIdentity::new(&[
            ("companyId", body.get("companyId").exact_code()),
            ("event", Some(resource.as_bytes().into())),
            ("data.id", self.data(body).get("id").exact_code()),
        ])
    }

    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        body.get("data")
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        match field {
            NoteField::Id => source.data.get("id").code(),
            NoteField::CompanyId => text(source.body.get("companyId")),
            NoteField::Number => source.data.get("numero").number(),
            NoteField::Status => source.data.get("situacao").code(),
            _ => None,
        }
    }

    fn time_key(&self) -> Option<&'static str> {
        Some("date")
    }

    fn query_kind(&self, answer: Json<'_>) -> Kind {
        let note = self.data(answer);
        if is_incoming(note) { Kind::Unknown } else { state_in(&STATES, note.get("situacao")) }
    }

    fn query_type(&self, answer: Json<'_>, _: Kind) -> Option<&'static str> {
        Some(match document_of_key(self.data(answer).get("chaveAcesso")) {
            Some(Document::Nfce) => "consumer_invoice.updated",
            _ => "invoice.updated",
        })
    }

    /// Its API does not name the company, so the user adds `companyId` beside `data`.
    fn query_envelope(&self, answer: Json<'_>, event_type: &str) -> String {
        let [company, note] = ["companyId", "data"].map(|key| answer.get(key).raw());
        let [company, note] = [company, note].map(|raw| if raw.is_empty() { "null" } else { raw });
        format!(r#"{{"event":{event_type},"companyId":{company},"data":{note}}}"#)
    }
}

/// An incoming note may be a supplier's.
fn is_incoming(note: Json<'_>) -> bool {
    note.get("tipo").code().is_some_and(|direction| direction == "0")
}
