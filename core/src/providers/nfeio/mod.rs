//! NFE.io. An NFS-e is under `payload`, and an NF-e is at the root, beside the `action`.
//!
//! The resource's name is only in an unsigned header, so a body's shape says what it is about.

mod samples;

use std::borrow::Cow;

use jiff::Timestamp;

use super::fields::{document_of_key, environment, padded_cnpj, state_in, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples, Unsigned};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::body_hmac::{BodyHmac, Hash};
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "nfeio",
    scheme: &BodyHmac { header: "X-Hub-Signature", hash: Hash::Sha1 },
    decoder: &NfeIo,
    events: &[
        ("issued_successfully", Kind::Authorized),
        ("issued_error", Kind::Rejected),
        ("issued_error", Kind::Denied),
        ("issued_failed", Kind::Failed),
        ("cancelled_successfully", Kind::Cancelled),
        ("cancelled_error", Kind::CancellationRefused),
        ("cancelled_failed", Kind::CancellationRefused),
        ("cce_successfully", Kind::CorrectionRegistered),
        ("cce_error", Kind::CorrectionRefused),
        ("cce_failed", Kind::CorrectionRefused),
        ("disabled_successfully", Kind::Voided),
        ("disabled_error", Kind::EventRefused),
        ("disabled_failed", Kind::EventRefused),
        ("ping", Kind::Test),
        ("dfe_event_successfully", Kind::Unknown),
        ("dfe_event_error", Kind::Unknown),
        ("dfe_event_failed", Kind::Unknown),
        ("pulled", Kind::Unknown),
    ],
    unsigned_headers: &[("X-Hook-Attempts", Unsigned::Text("0"))],
    rules: Rules {
        gives_up_on: &[400, 401, 403, 404, 405, 410, 422],
        has_handshake: true,
        ..Rules::USUAL
    },
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation =
    Imitation { samples: Samples { body: samples::body, ref_key: "externalId" }, platform: None };

/// The resources that are the user's own notes.
const RESOURCES: [(&str, Document); 3] = [
    ("service_invoice", Document::Nfse),
    ("product_invoice", Document::Nfe),
    ("consumer_invoice", Document::Nfce),
];

const STATES: [(&str, Kind); 8] = [
    ("Created", Kind::Pending),
    ("Processing", Kind::Pending),
    ("IssuedContingency", Kind::Pending),
    ("Error", Kind::Rejected),
    ("Issued", Kind::Authorized),
    ("IssueDenied", Kind::Denied),
    ("Disabled", Kind::Voided),
    ("Cancelled", Kind::Cancelled),
];

struct NfeIo;

impl Decoder for NfeIo {
    /// A ping repeats the webhook's settings, which hold its secret.
    fn stand_in(&self, body: Json<'_>) -> Option<&'static str> {
        let message = unwrapped(body);
        let is_ping = SPEC.read_type(message.get("action")).1 == Kind::Test;
        (is_ping || message.get("webHook").is_set()).then_some(r#"{"action":"ping"}"#)
    }

    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (message, note) = (unwrapped(body), self.data(body));
        // The retired first version of the webhooks sends an NFS-e alone.
        let name = [message.get("action"), note.get("flowStatus"), note.get("status")];
        let (r#type, _) = SPEC.read_type(name.into_iter().find(|it| it.is_set()).unwrap_or(body));
        let (resource, action) = r#type.rsplit_once('.').unwrap_or(("", &r#type));
        let document = own_document(message, note, resource);
        let kind = match kind_of(action, note) {
            kind if document.is_some() || kind == Kind::Test => kind,
            _ => Kind::Unknown,
        };
        let reference = note.get("externalId").code().filter(|_| document.is_some());
        let r#ref = reference.map(Cow::into_owned);
        Ok(Identity { id: EventId::derived(body), r#type, kind, document, r#ref })
    }

    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        NoteIdentity::new(&[("id", self.data(body).get("id").exact_code())])
    }

    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        let message = unwrapped(body);
        Some(message.get("payload")).filter(|note| note.is_object()).unwrap_or(message)
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        let is_service = source.document == Some(Document::Nfse);
        let issuer = || note.get(if is_service { "provider" } else { "issuer" });
        let authorization = |key| text(note.get("authorization").get(key));
        let is_unauthorized = matches!(source.kind, Kind::Failed | Kind::Rejected | Kind::Denied);
        match field {
            NoteField::Id => note.get("id").code(),
            NoteField::CompanyId => issuer().get("id").code(),
            NoteField::Ref => note.get("externalId").code(),
            NoteField::IssuerCnpj => padded_cnpj(issuer().get("federalTaxNumber")),
            NoteField::Environment => environment(note.get("environment"))
                .or_else(|| environment(note.get("environmentType"))),
            NoteField::Series => note.get("serie").number(),
            NoteField::Number => note.get("number").number(),
            NoteField::AccessKey => authorization("accessKey"),
            NoteField::AuthorizedAt if !is_unauthorized => authorization("receiptOn"),
            NoteField::Status => text(note.get("status")),
            NoteField::Message | NoteField::Reason if is_service => text(note.get("flowMessage")),
            NoteField::SefazMessage => authorization("message"),
            // After a refused cancellation, the message is still the authorization's.
            NoteField::Reason if is_unauthorized => authorization("message"),
            NoteField::Total if is_service => note.get("servicesAmount").number(),
            NoteField::Total => note.get("totals").get("icms").get("invoiceAmount").number(),
            _ => None,
        }
    }

    fn created_at(&self, body: Json<'_>) -> Option<Timestamp> {
        self.data(body).get("modifiedOn").time()
    }

    fn query_kind(&self, note: Json<'_>) -> Kind {
        state_in(&STATES, note.get("status"))
    }
}

/// Some relays deliver the message inside `{"body": …}`.
fn unwrapped(body: Json<'_>) -> Json<'_> {
    let inner = body.get("body");
    if inner.is_object() && !body.get("action").is_set() { inner } else { body }
}

/// `None` for anything but the user's own note. One that another company issued to the user comes
/// under the same actions, with a `company` and no issuer's id.
fn own_document(message: Json<'_>, note: Json<'_>, resource: &str) -> Option<Document> {
    let has_issuer = ["issuer", "provider"].iter().any(|key| note.get(key).get("id").is_set());
    if !note.get("id").is_set() || (note.get("company").is_set() && !has_issuer) {
        return None;
    }
    if !resource.is_empty() {
        return RESOURCES
            .iter()
            .find(|&&(name, _)| name == resource)
            .map(|&(_, document)| document);
    }
    if let Some(document) = document_of_key(note.get("authorization").get("accessKey")) {
        return Some(document);
    }
    if message.get("payload").is_object() || note.get("flowStatus").is_set() {
        return Some(Document::Nfse);
    }
    (has_issuer || note.get("environmentType").is_set()).then_some(Document::Nfe)
}

fn kind_of(action: &str, note: Json<'_>) -> Kind {
    let kind = match action {
        "Issued" => Kind::Authorized,
        "IssueFailed" => Kind::Rejected,
        "Cancelled" => Kind::Cancelled,
        "CancelFailed" => Kind::CancellationRefused,
        _ if action.starts_with("Waiting") => Kind::Pending,
        _ => SPEC.kind_of(action),
    };
    match (kind, note.get("status").string().as_deref()) {
        // Only a later step failed, such as making the PDF. To issue again would duplicate the note.
        (Kind::Rejected | Kind::Failed, Some("Issued")) => Kind::Authorized,
        (Kind::Rejected, Some("IssueDenied")) => Kind::Denied,
        _ => kind,
    }
}
