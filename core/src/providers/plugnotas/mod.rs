//! PlugNotas. A body is the note's summary, with no envelope, id, time or environment.

mod samples;

use std::borrow::Cow;

use super::fields::{document_of_key, padded_cnpj, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::token::Token;
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "plugnotas",
    scheme: &Token { header: "" },
    decoder: &PlugNotas,
    events: &[
        ("CONCLUIDO", Kind::Authorized),
        ("PROCESSANDO", Kind::Pending),
        ("REJEITADO", Kind::Rejected),
        ("DENEGADO", Kind::Denied),
        ("CANCELADO", Kind::Cancelled),
    ],
    unsigned_headers: &[],
    rules: Rules::USUAL,
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation =
    Imitation { samples: Samples { body: samples::body, ref_key: "idIntegracao" }, platform: None };

struct PlugNotas;

impl Decoder for PlugNotas {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (r#type, state) = SPEC.read_type(status(body));
        let document = own_document(body).filter(|&document| is_note(body, document, state));
        let reference = body.get("idIntegracao").code().filter(|_| document.is_some());
        Ok(Identity {
            id: EventId::derived(body),
            r#type,
            kind: if document.is_some() { state } else { Kind::Unknown },
            document,
            r#ref: reference.map(Cow::into_owned),
        })
    }

    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        NoteIdentity::new(&[("id", body.get("id").exact_code())])
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        let is_service = source.document == Some(Document::Nfse);
        let either = |goods, service| note.get(if is_service { service } else { goods });
        match field {
            NoteField::Id => note.get("id").code(),
            NoteField::Ref => note.get("idIntegracao").code(),
            NoteField::IssuerCnpj => padded_cnpj(either("emitente", "prestador")),
            // In an NFS-e, `serie` and `numero` are those of the request for it, the RPS.
            NoteField::Series if !is_service => note.get("serie").number(),
            NoteField::Number => either("numero", "numeroNfse").number(),
            NoteField::AccessKey => text(note.get("chave")),
            NoteField::Protocol => note.get("protocolo").code(),
            NoteField::Status => text(status(note)),
            NoteField::Message | NoteField::Reason => text(note.get("mensagem")),
            NoteField::SefazCode => note.get("cStat").code(),
            NoteField::SefazMessage if note.get("cStat").is_set() => text(note.get("mensagem")),
            NoteField::Total => either("valor", "valorServico").number(),
            NoteField::XmlUrl => text(note.get("xml")),
            NoteField::DanfeUrl => text(note.get("pdf")),
            _ => None,
        }
    }
}

fn status(note: Json<'_>) -> Json<'_> {
    Some(note.get("situacao")).filter(|status| status.is_set()).unwrap_or(note.get("status"))
}

/// `None` for an NFCom, and for a note that another company issued to the user.
fn own_document(note: Json<'_>) -> Option<Document> {
    if note.get("destinada").is_true() {
        return None;
    }
    match note.get("documento").string().map(|name| name.to_ascii_lowercase()).as_deref() {
        Some("nfe") => Some(Document::Nfe),
        Some("nfce") => Some(Document::Nfce),
        Some("nfse") => Some(Document::Nfse),
        Some(_) => None,
        None if note.get("prestador").is_set() => Some(Document::Nfse),
        None if text(note.get("chave")).is_some() => document_of_key(note.get("chave")),
        None => note.get("emitente").is_set().then_some(Document::Nfe),
    }
}

/// A finished correction letter may say `CONCLUIDO` too, so an authorization must have what only
/// an issued note has.
fn is_note(note: Json<'_>, document: Document, state: Kind) -> bool {
    let has = |key| note.get(key).is_set();
    let is_issued = match document {
        Document::Nfse => has("numeroNfse") || has("codigoVerificacao"),
        _ => has("chave") && has("numero"),
    };
    has("id") && (is_issued || state != Kind::Authorized)
}
