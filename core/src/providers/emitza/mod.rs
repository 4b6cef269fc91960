//! emitza.

mod platform;
mod samples;

use std::borrow::Cow;

use super::fields::state_in;
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples, Unsigned, required};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::timestamped::Timestamped;
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "emitza",
    scheme: &Timestamped { header: "X-Fiscal-Signature" },
    decoder: &Emitza,
    events: &[
        ("nfe.authorized", Kind::Authorized),
        ("nfse.authorized", Kind::Authorized),
        ("nfe.rejected", Kind::Rejected),
        ("nfse.rejected", Kind::Rejected),
        ("nfe.denied", Kind::Denied),
        ("nfe.failed", Kind::Failed),
        ("nfse.failed", Kind::Failed),
        ("nfe.cancelled", Kind::Cancelled),
        ("nfse.cancelled", Kind::Cancelled),
        ("nfe.correction_registered", Kind::CorrectionRegistered),
        ("nfe.event_rejected", Kind::EventRefused),
        ("nfse.event_rejected", Kind::EventRefused),
        ("nfe.disabled", Kind::RangeVoided),
        ("certificate.expiring", Kind::CertificateExpiring),
        ("certificate.expired", Kind::CertificateExpired),
        ("webhook.test", Kind::Test),
    ],
    unsigned_headers: &[
        ("X-Fiscal-Delivery", Unsigned::EventId),
        ("X-Fiscal-Event", Unsigned::EventType),
    ],
    rules: Rules { retry_delays: &[60, 300, 900, 3_600, 10_800, 21_600, 43_200], ..Rules::USUAL },
    order: Order::TimeFirst,
    once_per_state: false,
};

pub(super) static IMITATION: Imitation = Imitation {
    samples: Samples { body: samples::body, ref_key: "externalId" },
    platform: Some(&platform::PLATFORM),
};

/// emitza shows no query's answer. These follow the names of its events.
const STATES: [(&str, Kind); 5] = [
    ("authorized", Kind::Authorized),
    ("rejected", Kind::Rejected),
    ("denied", Kind::Denied),
    ("failed", Kind::Failed),
    ("cancelled", Kind::Cancelled),
];

struct Emitza;

impl Decoder for Emitza {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let id = EventId::read(body.get("id")).ok_or("id")?;
        let r#type = required(body, "event")?;
        let (kind, document) = (SPEC.kind_of(&r#type), document_of(&r#type));
        let reference = self.data(body).get("externalId").code().filter(|_| kind.has_note());
        Ok(Identity { id, r#type, kind, document, r#ref: reference.map(Cow::into_owned) })
    }

    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        NoteIdentity::new(&[("data.id", self.data(body).get("id").exact_code())])
    }

    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        body.get("data")
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        match field {
            NoteField::Id => note.get("id").code(),
            NoteField::CompanyId => note.get("companyId").code(),
            NoteField::Ref => note.get("externalId").code(),
            NoteField::Environment => note.get("environment").string(),
            NoteField::Series => note.get("series").number(),
            NoteField::Number => note.get("number").number(),
            NoteField::AccessKey => note.get("accessKey").string(),
            NoteField::Protocol => note.get("protocol").code(),
            NoteField::AuthorizedAt => note.get("authorizedAt").string(),
            // emitza says that a rejection has its reason, but shows no such body.
            NoteField::Reason => note.get("reason").string(),
            _ => None,
        }
    }

    fn time_key(&self) -> Option<&'static str> {
        Some("createdAt")
    }

    fn query_kind(&self, note: Json<'_>) -> Kind {
        state_in(&STATES, note.get("status"))
    }

    /// Only a national NFS-e's key tells it from an NF-e.
    fn query_type(&self, note: Json<'_>, kind: Kind) -> Option<&'static str> {
        note.get("accessKey").string().filter(|key| key.len() >= 50)?;
        let mut types = SPEC.events.iter().filter(|&&(_, own)| own == kind).map(|&(name, _)| name);
        types.find(|name| document_of(name) == Some(Document::Nfse))
    }

    fn query_envelope(&self, note: Json<'_>, event_type: &str) -> String {
        format!(r#"{{"id":"query","event":{event_type},"data":{}}}"#, note.raw())
    }
}

/// The prefix decides, so that a type added later still names its document.
fn document_of(event_type: &str) -> Option<Document> {
    match event_type.split_once('.')?.0 {
        "nfe" => Some(Document::Nfe),
        "nfse" => Some(Document::Nfse),
        _ => None,
    }
}
