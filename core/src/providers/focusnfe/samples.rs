//! A sample NF-e for each status.

use crate::providers::Object;
use crate::providers::samples::{ISSUER, SampleRequest};
use crate::{Kind, Result};

pub(super) fn body(request: SampleRequest<'_>) -> Result<String> {
    let mut note = Object::default();
    note.set("cnpj_emitente", ISSUER);
    note.set("ref", "PED-1007");
    if let Some((code, message)) = request.sefaz_answer() {
        note.set("status_sefaz", code.to_string());
        note.set("mensagem_sefaz", message);
    }
    if let Some(key) = request.access_key() {
        note.set("chave_nfe", format!("NFe{key}"));
        note.set("numero", "7");
        note.set("serie", "1");
        if request.kind != Kind::Denied {
            note.set("caminho_xml_nota_fiscal", format!("/arquivos/{ISSUER}/XMLs/{key}-nfe.xml"));
            note.set("caminho_danfe", format!("/arquivos/{ISSUER}/DANFEs/{key}.pdf"));
        }
    }
    request.flat_body(note, "status")
}
