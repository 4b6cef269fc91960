//! A sample note for each state.

use serde_json::json;

use super::STATES;
use crate::Result;
use crate::providers::Object;
use crate::providers::samples::{SampleRequest, brasilia_time};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let mut note = Object::default();
    let digits = &request.note_id("numero")[..8];
    note.set("id", 24_000_000_000 + u64::from_str_radix(digits, 16).unwrap_or_default());
    if let Some((state, _)) = STATES.iter().find(|&&(_, kind)| kind == request.kind) {
        note.set("tipo", 1);
        note.set_json("situacao", (*state).to_owned());
        note.set("numero", "000007");
        note.set("dataEmissao", brasilia_time(request.created_at));
        note.set("contato", json!({"id": 16_000_000_007_u64}));
        note.set("loja", json!({"id": 0}));
    }
    let mut envelope = Object::default();
    envelope.set("eventId", request.event_id()?);
    envelope.set("date", format!("{:.0}", request.created_at));
    envelope.set("version", "v1");
    envelope.set("event", request.event_type);
    envelope.set("companyId", "0123456789abcdef0123456789abcdef");
    Ok(request.nested_body(envelope, "data", note))
}
