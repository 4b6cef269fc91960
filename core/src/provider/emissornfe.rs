//! EmissorNFe.

use super::{EnvelopeField, Facts, NoteField};
use crate::{Document, Kind};

pub(super) static FACTS: Facts = Facts {
    name: "emissornfe",
    signature_header: "X-Webhook-Signature",
    id_header: "X-Webhook-Id",
    type_header: "X-Webhook-Event",
    timestamp_header: Some("X-Webhook-Timestamp"),
    user_agent: Some("EmissorNFe-Webhooks/1.0"),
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
    documents: &[("nfe", Document::Nfe), ("inutilizacao", Document::Nfe)],
    envelope: &[
        ("id", EnvelopeField::Id),
        ("evento", EnvelopeField::Type),
        ("criado_em", EnvelopeField::CreatedAt),
        ("cnpj_emitente", EnvelopeField::IssuerCnpj),
        ("ref", EnvelopeField::Ref),
        ("evento_id", EnvelopeField::RelatedEventId),
        ("dados", EnvelopeField::Data),
    ],
    note: &[
        ("cnpj_emitente", NoteField::IssuerCnpj),
        ("ref", NoteField::Ref),
        ("ambiente", NoteField::Environment),
        ("status", NoteField::Status),
        ("numero", NoteField::Number),
        ("serie", NoteField::Series),
        ("chave_nfe", NoteField::AccessKey),
        ("protocolo_sefaz", NoteField::Protocol),
        ("status_sefaz", NoteField::SefazCode),
        ("mensagem_sefaz", NoteField::SefazMessage),
        ("mensagem", NoteField::Message),
        ("valor_total", NoteField::Total),
        ("autorizada_em", NoteField::AuthorizedAt),
        ("caminho_xml_nota_fiscal", NoteField::XmlUrl),
        ("caminho_danfe", NoteField::DanfeUrl),
        ("eventos", NoteField::Events),
    ],
    // The provider rounds the total to "about 21 hours". Its own list adds up to 22 h 42 min 30 s.
    retry_delays: &[30, 120, 600, 1_800, 3_600, 10_800, 21_600, 43_200],
    max_endpoints: 10,
};
