//! A sample NF-e for each status.

use crate::Result;
use crate::providers::Object;
use crate::providers::samples::{ISSUER, PROTOCOL, SampleRequest};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let mut note = Object::default();
    note.set("id", &request.note_id("idIntegracao")[..24]);
    note.set("idIntegracao", "PED-1007");
    note.set("documento", "nfe");
    note.set("destinada", false);
    note.set("emitente", ISSUER);
    note.set("valor", 115);
    note.set("numero", "7");
    note.set("serie", "1");
    if let Some(key) = request.access_key() {
        note.set("chave", key);
        note.set("protocolo", PROTOCOL);
        note.set("pdf", "https://api.example.com/nfe/7/pdf");
        note.set("xml", "https://api.example.com/nfe/7/xml");
    }
    if let Some((code, message)) = request.sefaz_answer() {
        note.set("mensagem", message);
        note.set("cStat", code);
    }
    request.flat_body(note, "status")
}
