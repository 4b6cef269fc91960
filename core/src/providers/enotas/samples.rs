//! A sample NF-e for each status.

use crate::Result;
use crate::providers::Object;
use crate::providers::samples::{PROTOCOL, SampleRequest};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let key = request.access_key();
    let reason = request.sefaz_answer().filter(|_| request.kind.has_reason());
    let mut note = Object::default();
    note.set("tipo", "NF-e");
    note.set("empresaId", "01234567-89ab-4def-8123-456789abcdef");
    note.set("nfeId", "PED-1007");
    note.set("nfeMotivoStatus", reason.map(|(code, message)| format!("{code} - {message}")));
    note.set("nfeLinkDanfe", key.is_some().then_some("https://api.example.com/nf-e/7/pdf"));
    note.set("nfeLinkXml", key.is_some().then_some("https://api.example.com/nf-e/7/xml"));
    note.set("nfeNumero", "7");
    note.set("nfeSerie", "1");
    note.set("nfeDataAutorizacao", key.is_some().then(|| format!("{:.0}", request.created_at)));
    note.set("nfeNumeroProtocolo", key.is_some().then_some(PROTOCOL));
    note.set("nfeChaveAcesso", key);
    request.flat_body(note, "nfeStatus")
}
