//! Asaas. Its payment events come to the same URL as those of its NFS-e.

mod samples;

use std::borrow::Cow;

use jiff::Timestamp;

use super::fields::{state_in, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::token::Token;
use crate::{Document, Kind, clock};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "asaas",
    scheme: &Token { header: "asaas-access-token" },
    decoder: &Asaas,
    events: &[
        ("INVOICE_AUTHORIZED", Kind::Authorized),
        ("INVOICE_CREATED", Kind::Pending),
        ("INVOICE_SYNCHRONIZED", Kind::Pending),
        ("INVOICE_ERROR", Kind::Rejected),
        ("INVOICE_CANCELED", Kind::Cancelled),
        ("INVOICE_CANCELLATION_DENIED", Kind::CancellationRefused),
        // Neither changes the note's state.
        ("INVOICE_UPDATED", Kind::Unknown),
        ("INVOICE_PROCESSING_CANCELLATION", Kind::Unknown),
    ],
    rules: Rules {
        retry_delays: &[
            30, 60, 210, 300, 900, 1_500, 3_600, 3_600, 3_600, 3_600, 3_600, 7_200, 7_200, 10_800,
        ],
        needs_200: true,
        ..Rules::USUAL
    },
    unsigned_headers: &[],
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation = Imitation {
    samples: Samples { body: samples::body, ref_key: "externalReference" },
    platform: None,
};

/// A note stands until its cancellation is through.
const STATES: [(&str, Kind); 7] = [
    ("SCHEDULED", Kind::Pending),
    ("SYNCHRONIZED", Kind::Pending),
    ("ERROR", Kind::Rejected),
    ("AUTHORIZED", Kind::Authorized),
    ("PROCESSING_CANCELLATION", Kind::Authorized),
    ("CANCELLATION_DENIED", Kind::Authorized),
    ("CANCELED", Kind::Cancelled),
];

struct Asaas;

impl Decoder for Asaas {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (r#type, kind) = SPEC.read_type(body.get("event"));
        let note = body.get("invoice");
        let is_invoice = note.is_object() && r#type.starts_with("INVOICE_");
        let reference = note.get("externalReference").code().filter(|_| is_invoice);
        Ok(Identity {
            id: EventId::read_or_derive(body, "id"),
            r#type,
            kind: if is_invoice { kind } else { Kind::Unknown },
            document: is_invoice.then_some(Document::Nfse),
            r#ref: reference.map(Cow::into_owned),
        })
    }

    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        NoteIdentity::new(&[("invoice.id", body.get("invoice").get("id").exact_code())])
    }

    /// Other events have their subject under another key, so their `data` is the whole body.
    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        Some(body.get("invoice")).filter(|note| note.is_object()).unwrap_or(body)
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        match field {
            NoteField::Id => note.get("id").code(),
            NoteField::CompanyId => text(source.body.get("account").get("id")),
            NoteField::Ref => note.get("externalReference").code(),
            NoteField::Number => note.get("number").number(),
            NoteField::Status => text(note.get("status")),
            NoteField::Message | NoteField::Reason => text(note.get("statusDescription")),
            NoteField::Total => note.get("value").number(),
            NoteField::XmlUrl => text(note.get("xmlUrl")),
            NoteField::DanfeUrl => text(note.get("pdfUrl")),
            _ => None,
        }
    }

    /// It has no offset, and is taken as Brasília's time, which has had no summer time since 2019.
    fn created_at(&self, body: Json<'_>) -> Option<Timestamp> {
        let time = body.get("dateCreated").string()?;
        clock::parse(&[&time, "-03:00"].concat()).or_else(|| clock::parse(&time))
    }

    fn query_kind(&self, note: Json<'_>) -> Kind {
        state_in(&STATES, note.get("status"))
    }

    fn query_envelope(&self, note: Json<'_>, event_type: &str) -> String {
        format!(r#"{{"event":{event_type},"invoice":{}}}"#, note.raw())
    }
}
