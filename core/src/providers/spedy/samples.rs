//! A sample NF-e for each status.

use serde_json::json;

use super::STATES;
use crate::Result;
use crate::providers::Object;
use crate::providers::samples::{ISSUER, PROTOCOL, SampleRequest};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let state = STATES.iter().find(|&&(_, kind)| kind == request.kind);
    let mut note = Object::default();
    note.set("id", request.note_uuid("integrationId"));
    note.set("integrationId", "PED-1007");
    note.set("model", "productInvoice");
    note.set("status", state.map_or("removed", |&(name, _)| name));
    note.set("environmentType", "development");
    note.set("number", 7);
    note.set("series", "1");
    note.set("accessKey", request.access_key());
    note.set("amount", 115);
    note.set("authorization", request.access_key().map(|_| json!({"protocol": PROTOCOL})));
    if let Some((code, message)) = request.sefaz_answer() {
        let detail = json!({"status": "success", "message": message, "code": code.to_string()});
        note.set("processingDetail", detail);
    }
    note.set("company", json!({"federalTaxNumber": ISSUER}));

    let mut envelope = Object::default();
    envelope.set("id", request.event_id()?);
    envelope.set("event", request.event_type);
    Ok(request.nested_body(envelope, "data", note))
}
