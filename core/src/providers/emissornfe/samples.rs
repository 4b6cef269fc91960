//! Sample `dados` for each EmissorNFe event.

use jiff::Timestamp;
use serde_json::json;

use super::platform::PLATFORM;
use crate::event::json;
use crate::providers::Object;
use crate::providers::samples::{ISSUER, SampleRequest, with_check_digit};
use crate::{Kind, Result};

const EVENT_REGISTERED: (&str, &str) = ("135", "Evento registrado e vinculado a NF-e");
const RANGE_VOIDED: (&str, &str) = ("102", "Inutilização de número homologado");

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let kind = request.kind;
    let mut data = Object::default();
    match kind {
        Kind::Test => data.set("mensagem", "Evento de teste do emissor de NF-e."),
        Kind::RangeVoided => range(&mut data, "registrada", RANGE_VOIDED),
        Kind::RangeVoidRefused => {
            range(&mut data, "recusada", ("241", "Rejeição: Um número da faixa já foi utilizado"));
        }
        _ if kind.has_note() => note(&mut data, kind, request.created_at, &request.overrides),
        _ => {}
    }
    let points_at_event = kind.has_note() && kind.rank().is_none();
    PLATFORM.sample_body(request, data, points_at_event.then_some("1"))
}

fn note(data: &mut Object, kind: Kind, at: Timestamp, overrides: &Object) {
    let (status, sefaz) = match kind {
        Kind::Pending => ("pendente", None),
        Kind::Rejected => ("rejeitado", Some(("778", "Rejeição: Informado NCM inexistente"))),
        Kind::Denied => {
            ("denegado", Some(("302", "Uso Denegado: Irregularidade fiscal do destinatário")))
        }
        Kind::Voided => ("inutilizado", Some(RANGE_VOIDED)),
        Kind::Cancelled => ("cancelado", Some(EVENT_REGISTERED)),
        Kind::CorrectionRegistered => ("autorizado", Some(EVENT_REGISTERED)),
        _ => ("autorizado", Some(("100", "Autorizado o uso da NF-e"))),
    };
    let event = match kind {
        Kind::Cancelled => Some(("cancelamento", "registrado")),
        Kind::CancellationRefused => Some(("cancelamento", "recusado")),
        Kind::CorrectionRegistered => Some(("carta_correcao", "registrado")),
        Kind::CorrectionRefused => Some(("carta_correcao", "recusado")),
        _ => None,
    };
    let authorized = !matches!(kind, Kind::Pending | Kind::Rejected | Kind::Denied | Kind::Voided);
    let numbered = authorized || kind == Kind::Denied;
    let reference = overrides.get("ref").and_then(json::string).unwrap_or("PED-1007".into());
    let url = |file: &str| {
        let path: String =
            reference.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-').collect();
        authorized.then(|| {
            format!("https://api.example.com/api/v2/nfe/{path}/{file}?cnpj_emitente={ISSUER}")
        })
    };
    let key = with_check_digit(format!("35{}{ISSUER}55001000000007144550508", at.strftime("%y%m")));

    data.set("cnpj_emitente", ISSUER);
    data.set("ref", &reference);
    data.set("ambiente", "homologacao");
    data.set("status", status);
    data.set("numero", "7");
    data.set("serie", "1");
    data.set("chave_nfe", numbered.then_some(key));
    data.set("protocolo_sefaz", numbered.then_some("135260000000001"));
    data.set("status_sefaz", sefaz.map(|(code, _)| code));
    data.set("mensagem_sefaz", sefaz.map(|(_, message)| message));
    data.set("mensagem", (kind == Kind::Pending).then_some("Produto sem regra de tributação."));
    data.set("valor_total", 115);
    data.set("autorizada_em", authorized.then(|| PLATFORM.time(at)));
    data.set("caminho_xml_nota_fiscal", url("xml"));
    data.set("caminho_danfe", url("danfe"));
    let event = event.map(|(what, status)| json!({"id": 1, "tipo": what, "status": status}));
    data.set("eventos", event.as_slice());
}

fn range(data: &mut Object, status: &str, (code, message): (&str, &str)) {
    data.set("cnpj_emitente", ISSUER);
    data.set("ambiente", "homologacao");
    data.set("status", status);
    data.set("serie", "1");
    data.set("numero_inicial", "8");
    data.set("numero_final", "10");
    data.set("status_sefaz", code);
    data.set("mensagem_sefaz", message);
}
