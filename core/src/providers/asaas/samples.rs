//! A sample NFS-e for each event.

use serde_json::json;

use crate::providers::Object;
use crate::providers::samples::{SampleRequest, brasilia_time};
use crate::{Kind, Result};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let status = match request.event_type.strip_prefix("INVOICE_") {
        Some("CREATED" | "UPDATED") | None => "SCHEDULED",
        Some(status) => status,
    };
    let is_issued = request.access_key().is_some();
    let mut note = Object::default();
    note.set("object", "invoice");
    note.set("id", format!("inv_{}", &request.note_id("externalReference")[..12]));
    note.set("status", status);
    note.set("type", "NFS-e");
    let description = match request.kind {
        Kind::Rejected => Some("Código de serviço não cadastrado no município"),
        Kind::CancellationRefused => Some("Prazo de cancelamento esgotado"),
        _ => None,
    };
    note.set("statusDescription", description);
    note.set("pdfUrl", is_issued.then_some("https://files.example.com/7.pdf"));
    note.set("xmlUrl", is_issued.then_some("https://files.example.com/7.xml"));
    note.set("number", is_issued.then_some("7"));
    note.set("value", 115);
    note.set("externalReference", "PED-1007");

    let mut envelope = Object::default();
    envelope.set("id", request.event_id()?);
    envelope.set("event", request.event_type);
    envelope.set("dateCreated", brasilia_time(request.created_at));
    envelope.set("account", json!({"id": "01234567-89ab-4def-8123-456789abcdef"}));
    Ok(request.nested_body(envelope, "invoice", note))
}
