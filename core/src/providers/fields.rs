//! Ways of reading a field that several providers need.

use std::borrow::Cow;

use crate::event::Json;
use crate::{Document, Kind};

/// A string, unless it is empty. Providers write `""` for a field that has no value yet.
pub(super) fn text(value: Json<'_>) -> Option<Cow<'_, str>> {
    value.string().filter(|text| !text.is_empty())
}

/// The kind that a table gives for a status, in any letter case.
pub(super) fn state_in(states: &[(&str, Kind)], status: Json<'_>) -> Kind {
    let status = status.code().unwrap_or_default();
    let known = states.iter().find(|(name, _)| name.eq_ignore_ascii_case(&status));
    known.map_or(Kind::Unknown, |&(_, kind)| kind)
}

/// A CNPJ that may have been a number, and so lost its leading zeros. A string of 11 digits is
/// left alone, since it is a CPF.
pub(super) fn padded_cnpj(value: Json<'_>) -> Option<Cow<'_, str>> {
    let code = value.code().filter(|code| !code.is_empty())?;
    let is_cpf = code.len() == 11 && value.string().is_some();
    if code.len() < 14 && !is_cpf && code.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(format!("{code:0>14}").into());
    }
    Some(code)
}

/// An environment in the English names of an API, where every test one is `homologation`.
pub(super) fn environment(value: Json<'_>) -> Option<Cow<'_, str>> {
    let name = text(value)?;
    let is = |known: &&str| known.eq_ignore_ascii_case(name.trim());
    if ["development", "staging", "test", "simulation"].iter().any(is) {
        return Some("homologation".into());
    }
    (!is(&"none")).then_some(name)
}

/// The document that an access key's model names: 55 is an NF-e and 65 an NFC-e.
pub(super) fn document_of_key(key: Json<'_>) -> Option<Document> {
    let key = key.string()?;
    // Counted from the end, because a key may have a prefix.
    document_of_model(key.get(key.len().checked_sub(24)?..)?.get(..2)?)
}

pub(super) fn document_of_model(model: &str) -> Option<Document> {
    match model {
        "55" => Some(Document::Nfe),
        "65" => Some(Document::Nfce),
        _ => None,
    }
}
