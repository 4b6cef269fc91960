//! Sample `data` for each emitza event.

use sha2::{Digest, Sha256};

use super::document_of;
use super::platform::PLATFORM;
use crate::providers::Object;
use crate::providers::samples::{ISSUER, SampleRequest, with_check_digit};
use crate::{Document, Kind, Result};

const COMPANY: &str = "6710a1b2c3d4e5f601234567";

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let kind = request.kind;
    let mut data = Object::default();
    match kind {
        Kind::Test => data.set("message", "Evento de teste."),
        Kind::CertificateExpiring | Kind::CertificateExpired => {
            data.set("companyId", COMPANY);
            data.set("daysLeft", if kind == Kind::CertificateExpired { 0 } else { 30 });
        }
        Kind::RangeVoided => {
            data.set("companyId", COMPANY);
            data.set("environment", "homologation");
            data.set("series", 1);
            data.set("firstNumber", 43);
            data.set("lastNumber", 45);
        }
        _ if kind.has_note() => note(&mut data, kind, &request),
        _ => {}
    }
    PLATFORM.sample_body(request, data, None)
}

fn note(data: &mut Object, kind: Kind, request: &SampleRequest<'_>) {
    let SampleRequest { event_type, created_at: at, overrides, .. } = request;
    let month = at.strftime("%y%m");
    let (document, key) = match document_of(event_type) {
        Some(Document::Nfse) => ("nfse", format!("355030822{ISSUER}0000000000042{month}135792468")),
        _ => ("nfe", format!("35{month}{ISSUER}55001000000042148291736")),
    };
    // The id is what makes two events the same note, so it follows what a test tells notes apart by.
    let identity = [
        ("externalId", "\"pedido-1234\""),
        ("companyId", "\"6710a1b2c3d4e5f601234567\""),
        ("environment", "\"homologation\""),
    ];
    let id = identity.iter().fold(Sha256::new_with_prefix(document), |hash, (key, default)| {
        hash.chain_update(overrides.get(key).unwrap_or(default))
    });
    data.set("id", hex::encode(&id.finalize()[..12]));
    for (key, default) in identity {
        data.set_json(key, default.to_owned());
    }
    data.set("series", 1);
    data.set("number", 42);
    if !matches!(kind, Kind::Rejected | Kind::Failed) {
        data.set("accessKey", with_check_digit(key));
        data.set("protocol", "135260000000042");
    }
    if !matches!(kind, Kind::Rejected | Kind::Failed | Kind::Denied) {
        data.set("authorizedAt", PLATFORM.time(*at));
    }
    let reason = match kind {
        Kind::Rejected => "Rejeição: dados do destinatário inválidos",
        Kind::Failed => "O órgão autorizador não respondeu",
        Kind::Denied => "Uso denegado: irregularidade fiscal do destinatário",
        Kind::EventRefused => "Rejeição: prazo de cancelamento esgotado",
        _ => return,
    };
    data.set("reason", reason);
}
