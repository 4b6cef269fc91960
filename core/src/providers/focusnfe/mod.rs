//! Focus NFe. A body is the note itself, with no envelope, id, time or environment.

mod samples;

use std::borrow::Cow;

use super::fields::{document_of_key, document_of_model, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order, json};
use crate::scheme::token::Token;
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "focusnfe",
    scheme: &Token { header: "Authorization" },
    decoder: &FocusNfe,
    events: &[
        ("autorizado", Kind::Authorized),
        ("processando_autorizacao", Kind::Pending),
        ("erro_autorizacao", Kind::Rejected),
        ("denegado", Kind::Denied),
        ("cancelado", Kind::Cancelled),
        ("substituido", Kind::Cancelled),
        ("erro_cancelamento", Kind::CancellationRefused),
    ],
    rules: Rules { retry_delays: &[60, 1_800, 3_600, 10_800, 86_400], ..Rules::USUAL },
    unsigned_headers: &[],
    order: Order::RankFirst,
    once_per_state: true,
};

pub(super) static IMITATION: Imitation =
    Imitation { samples: Samples { body: samples::body, ref_key: "ref" }, platform: None };

struct FocusNfe;

impl Decoder for FocusNfe {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let (r#type, state) = SPEC.read_type(body.get("status"));
        let (reference, mut document) = (body.get("ref").code(), document_of(body));
        // A voided range has the status of an authorized note, so it is looked for first.
        let kind = match (body.get("numero_inicial").is_set(), state) {
            _ if document.is_none() => Kind::Unknown,
            (true, Kind::Authorized) => Kind::RangeVoided,
            (true, Kind::Rejected) => Kind::RangeVoidRefused,
            (false, state) if reference.is_some() => state,
            _ => {
                document = None;
                Kind::Unknown
            }
        };
        let r#ref = reference.map(Cow::into_owned);
        Ok(Identity { id: EventId::derived(body), r#type, kind, document, r#ref })
    }

    /// A shop may give one `ref` to an order's goods and to its services.
    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        let document = if is_service(body) { "nfse" } else { "nfe" };
        let issuer = issuer_key(body);
        NoteIdentity::new(&[
            ("document", Some(document.as_bytes().into())),
            (issuer, body.get(issuer).exact_string()),
            ("ref", body.get("ref").exact_code()),
        ])
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        match field {
            NoteField::Ref => note.get("ref").code(),
            NoteField::IssuerCnpj => text(note.get(issuer_key(note))),
            NoteField::Series => note.get("serie").number(),
            NoteField::Number => note.get("numero").number(),
            NoteField::AccessKey => text(note.get("chave_nfe")).or_else(|| national_key(note)),
            NoteField::Status => text(note.get("status")),
            NoteField::SefazCode => note.get("status_sefaz").code(),
            NoteField::SefazMessage => text(note.get("mensagem_sefaz")),
            NoteField::Reason => errors(note).or_else(|| text(note.get("mensagem_sefaz"))),
            NoteField::XmlUrl => text(note.get("caminho_xml_nota_fiscal")),
            NoteField::DanfeUrl => {
                text(note.get("caminho_danfe")).or_else(|| text(note.get("url_danfse")))
            }
            _ => None,
        }
    }

    /// Only a voided range has this key.
    fn issuer_cnpj<'a>(&self, body: Json<'a>) -> Option<Cow<'a, str>> {
        text(body.get("cnpj"))
    }
}

/// `None` for a CT-e, an MDF-e or an NFCom, whose bodies have the same statuses.
fn document_of(note: Json<'_>) -> Option<Document> {
    if let Some(model) = note.get("modelo").code() {
        return document_of_model(&model);
    }
    if note.get("chave_cte").is_set() || note.get("chave").is_set() {
        return None;
    }
    if is_service(note) {
        return Some(Document::Nfse);
    }
    document_of_key(note.get("chave_nfe")).or(Some(Document::Nfe))
}

fn is_service(note: Json<'_>) -> bool {
    note.get("cnpj_prestador").is_set()
}

fn issuer_key(note: Json<'_>) -> &'static str {
    if is_service(note) { "cnpj_prestador" } else { "cnpj_emitente" }
}

/// A national NFS-e's key is only in the address of its web page.
fn national_key(note: Json<'_>) -> Option<Cow<'static, str>> {
    let url = note.get("url").string()?;
    let key = url.split(['?', '&', '#']).find_map(|part| part.strip_prefix("chave="))?;
    let is_key = key.len() == 50 && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_key.then(|| key.to_owned().into())
}

/// A city gives a list of errors.
fn errors(note: Json<'_>) -> Option<Cow<'static, str>> {
    let errors = json::to_value(&note.get("erros").array()?);
    let messages = errors.as_array()?.iter().filter_map(|error| error["mensagem"].as_str());
    Some(Vec::from_iter(messages).join("; ")).filter(|all| !all.is_empty()).map(Cow::Owned)
}
