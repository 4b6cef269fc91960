//! EmissorNFe.

mod platform;
mod samples;

use std::borrow::Cow;

use super::fields::{state_in, text};
use super::{Decoder, Imitation, ProviderSpec, Rules, Samples, Unsigned, required};
use crate::event::{EventId, Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::timestamped::Timestamped;
use crate::{Document, Kind};

pub(super) static SPEC: ProviderSpec = ProviderSpec {
    name: "emissornfe",
    scheme: &Timestamped { header: "X-Webhook-Signature" },
    decoder: &EmissorNfe,
    events: &[
        ("nfe.autorizada", Kind::Authorized),
        ("nfe.rejeitada", Kind::Rejected),
        ("nfe.pendente", Kind::Pending),
        ("nfe.denegada", Kind::Denied),
        ("nfe.cancelada", Kind::Cancelled),
        ("nfe.cancelamento_recusado", Kind::CancellationRefused),
        ("nfe.cce_registrada", Kind::CorrectionRegistered),
        ("nfe.cce_recusada", Kind::CorrectionRefused),
        ("nfe.inutilizada", Kind::Voided),
        ("inutilizacao.registrada", Kind::RangeVoided),
        ("inutilizacao.recusada", Kind::RangeVoidRefused),
        ("webhook.teste", Kind::Test),
    ],
    unsigned_headers: &[
        ("X-Webhook-Id", Unsigned::EventId),
        ("X-Webhook-Event", Unsigned::EventType),
        ("X-Webhook-Timestamp", Unsigned::Time),
        ("User-Agent", Unsigned::Text("EmissorNFe-Webhooks/1.0")),
    ],
    // The provider rounds the total to "about 21 hours". Its own list adds up to 22 h 42 min 30 s.
    rules: Rules {
        retry_delays: &[30, 120, 600, 1_800, 3_600, 10_800, 21_600, 43_200],
        ..Rules::USUAL
    },
    order: Order::TimeFirst,
    once_per_state: false,
};

pub(super) static IMITATION: Imitation = Imitation {
    samples: Samples { body: samples::body, ref_key: "ref" },
    platform: Some(&platform::PLATFORM),
};

/// The provider's manual shows only the first. The others follow the names of its events.
const STATES: [(&str, Kind); 6] = [
    ("autorizado", Kind::Authorized),
    ("pendente", Kind::Pending),
    ("rejeitado", Kind::Rejected),
    ("denegado", Kind::Denied),
    ("cancelado", Kind::Cancelled),
    ("inutilizado", Kind::Voided),
];

struct EmissorNfe;

impl Decoder for EmissorNfe {
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str> {
        let id = EventId::read(body.get("id")).ok_or("id")?;
        let r#type = required(body, "evento")?;
        let kind = SPEC.kind_of(&r#type);
        // The prefix decides, so that a type added later still names its document.
        let document = match r#type.split_once('.') {
            Some(("nfe" | "inutilizacao", _)) => Some(Document::Nfe),
            _ => None,
        };
        let mut reference = body.get("ref").code();
        if kind.has_note() {
            reference = reference.or_else(|| self.data(body).get("ref").code());
        }
        Ok(Identity { id, r#type, kind, document, r#ref: reference.map(Cow::into_owned) })
    }

    /// A `ref` is unique only for one company in one environment.
    fn note_identity(&self, body: Json<'_>) -> NoteIdentity {
        let note = body.get("dados");
        // Stored keys translate these two spellings and no other.
        let environment = note.get("ambiente").exact_string().map(|text| match &*text {
            b"homologacao" => Cow::from(b"homologation"),
            b"producao" => Cow::from(b"production"),
            _ => text,
        });
        let issuer = [body, note].iter().find_map(|part| part.get("cnpj_emitente").exact_string());
        let reference = [body, note].iter().find_map(|part| part.get("ref").exact_code());
        NoteIdentity::new(&[
            ("ambiente", environment),
            ("cnpj_emitente", issuer),
            ("ref", reference),
        ])
    }

    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        body.get("dados")
    }

    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>> {
        let note = source.data;
        match field {
            NoteField::Ref => note.get("ref").code(),
            NoteField::IssuerCnpj => note.get("cnpj_emitente").string(),
            NoteField::Environment => note.get("ambiente").string(),
            NoteField::Series => note.get("serie").number(),
            NoteField::Number => note.get("numero").number(),
            NoteField::AccessKey => note.get("chave_nfe").string(),
            NoteField::Protocol => note.get("protocolo_sefaz").code(),
            NoteField::AuthorizedAt => note.get("autorizada_em").string(),
            NoteField::Status => note.get("status").string(),
            NoteField::Message => note.get("mensagem").string(),
            NoteField::SefazCode => note.get("status_sefaz").code(),
            NoteField::SefazMessage => note.get("mensagem_sefaz").string(),
            NoteField::Reason => reason(source),
            NoteField::Total => note.get("valor_total").number(),
            NoteField::XmlUrl => note.get("caminho_xml_nota_fiscal").string(),
            NoteField::DanfeUrl => note.get("caminho_danfe").string(),
            NoteField::Events => note.get("eventos").array(),
            _ => None,
        }
    }

    fn time_key(&self) -> Option<&'static str> {
        Some("criado_em")
    }

    fn issuer_cnpj<'a>(&self, body: Json<'a>) -> Option<Cow<'a, str>> {
        body.get("cnpj_emitente").string()
    }

    fn related_event_id<'a>(&self, body: Json<'a>) -> Option<Cow<'a, str>> {
        body.get("evento_id").code()
    }

    fn query_kind(&self, note: Json<'_>) -> Kind {
        state_in(&STATES, note.get("status"))
    }

    fn query_envelope(&self, note: Json<'_>, event_type: &str) -> String {
        format!(r#"{{"id":"query","evento":{event_type},"dados":{}}}"#, note.raw())
    }
}

/// After a refused cancellation or correction, SEFAZ's message may still be an earlier success's.
fn reason(NoteSource { data: note, .. }: NoteSource<'_>) -> Option<Cow<'_, str>> {
    let code = note.get("status_sefaz").code().unwrap_or_default();
    let is_success = matches!(&*code, "100" | "135" | "150");
    text(note.get("mensagem_sefaz")).filter(|_| !is_success).or_else(|| text(note.get("mensagem")))
}
