//! eNotas, now Nota Gateway. A body is one flat object, with no id, time or environment.

mod samples;

use std::borrow::Cow;

use super::fields::text;
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::token::Token;
use crate::{Document, Kind, clock};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "enotas",
    scheme: &Token { header: "x-token" },
    decoder: &ENotas,
    events: &[
        ("Autorizada", Kind::Authorized),
        // This is a rejection, and not the legal denial of use.
        ("Negada", Kind::Rejected),
        ("Cancelada", Kind::Cancelled),
        ("CancelamentoNegado", Kind::CancellationRefused),
    ],
    rules: Rules { needs_200: true, ..Rules::USUAL },
    unsigned_headers: &[],
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation =
    Imitation { samples: Samples { body: samples::body, ref_key: "nfeId" }, platform: None };

const DOCUMENTS: [(&str, Document); 3] =
    [("NF-e", Document::Nfe), ("NFC-e", Document::Nfce), ("NFS-e", Document::Nfse)];

struct ENotas;

impl Decoder for ENotas {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (r#type, kind) = SPEC.read_type(body.get("nfeStatus"));
        let document = document_of(body);
        let is_other_document = document.is_none() && body.get("tipo").is_set();
        Ok(Identity {
            id: EventId::derived(body),
            r#type,
            kind: if is_other_document { Kind::Unknown } else { kind },
            document,
            r#ref: reference(body, document).map(Cow::into_owned),
        })
    }

    /// The user chooses an NF-e's id, so it is unique only for one company and document.
    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        let document = document_of(body).unwrap_or(Document::Nfse).as_str();
        NoteIdentity::new(&[
            ("tipo", Some(document.as_bytes().into())),
            ("empresaId", body.get("empresaId").exact_code()),
            ("nfeId", body.get("nfeId").exact_code()),
        ])
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        match field {
            NoteField::Id => note.get("nfeId").code(),
            NoteField::CompanyId => note.get("empresaId").code(),
            NoteField::Ref => reference(note, source.document),
            NoteField::Series => note.get("nfeSerie").number(),
            NoteField::Number => note.get("nfeNumero").number(),
            NoteField::AccessKey => text(note.get("nfeChaveAcesso")),
            NoteField::Protocol => note.get("nfeNumeroProtocolo").code(),
            NoteField::AuthorizedAt => text(note.get("nfeDataAutorizacao")).map(in_utc),
            NoteField::Status => text(note.get("nfeStatus")),
            NoteField::Message | NoteField::Reason => text(note.get("nfeMotivoStatus")),
            NoteField::XmlUrl => text(note.get("nfeLinkXml")),
            NoteField::DanfeUrl => {
                text(note.get("nfeLinkDanfe")).or_else(|| text(note.get("nfeLinkPdf")))
            }
            _ => None,
        }
    }
}

fn document_of(note: Json<'_>) -> Option<Document> {
    let name = note.get("tipo").string()?;
    let known = DOCUMENTS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name));
    known.map(|&(_, document)| document)
}

fn reference(note: Json<'_>, document: Option<Document>) -> Option<Cow<'_, str>> {
    let is_of_goods = matches!(document, Some(Document::Nfe | Document::Nfce));
    note.get(if is_of_goods { "nfeId" } else { "nfeIdExterno" }).code()
}

/// Its times are in UTC, whether or not they say so.
fn in_utc(time: Cow<'_, str>) -> Cow<'_, str> {
    if clock::parse(&time).is_some() { time } else { format!("{time}Z").into() }
}
