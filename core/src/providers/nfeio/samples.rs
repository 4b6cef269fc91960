//! A sample for each action: an NFS-e, unless only an NF-e can have that action.

use serde_json::json;

use crate::providers::Object;
use crate::providers::samples::{ISSUER, SampleRequest};
use crate::{Kind, Result};

const COMPANY: &str = "0123456789abcdef01234567";

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    request.refuse_id()?;
    let mut note = Object::default();
    if request.kind == Kind::Test {
        note.set("webHook", json!({"Id": COMPANY, "Secret": "a-real-ping-has-the-secret-here"}));
        return request.flat_body(note, "action");
    }
    let (status, flow) = match request.kind {
        Kind::Rejected | Kind::Failed => ("Error", "IssueFailed"),
        Kind::Denied => ("IssueDenied", ""),
        Kind::Voided => ("Disabled", ""),
        Kind::Cancelled => ("Cancelled", "Cancelled"),
        Kind::CancellationRefused => ("Issued", "CancelFailed"),
        _ => ("Issued", "Issued"),
    };
    note.set("id", &request.note_id("externalId")[..24]);
    note.set("status", status);
    note.set("number", 7);
    note.set("modifiedOn", format!("{:.7}", request.created_at).replace('Z', "+00:00"));
    let issuer = json!({"id": COMPANY, "federalTaxNumber": ISSUER});
    let is_of_goods =
        ["cce_", "disabled_", "dfe_"].iter().any(|it| request.event_type.starts_with(it));
    if is_of_goods || request.kind == Kind::Denied {
        note.set("environmentType", "Test");
        note.set("serie", 1);
        note.set("authorization", json!({"accessKey": request.access_key()}));
        note.set("issuer", issuer);
        note.set("totals", json!({"icms": {"invoiceAmount": 115}}));
        return request.flat_body(note, "action");
    }
    note.set("externalId", "PED-1007");
    note.set("environment", "Development");
    note.set("flowStatus", flow);
    if flow.ends_with("Failed") {
        note.set("flowMessage", "A prefeitura recusou o pedido");
    }
    note.set("servicesAmount", 115);
    note.set("provider", issuer);
    let mut envelope = Object::default();
    envelope.set("action", request.event_type);
    Ok(request.nested_body(envelope, "payload", note))
}
