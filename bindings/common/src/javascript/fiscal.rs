//! The parts of identifiers, as JSON with the names of their properties.

use fiscalhook::{AccessKey, Cnpj, Result};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CnpjParts<'a> {
    value: &'a str,
    root: &'a str,
    branch: &'a str,
    check_digits: &'a str,
    formatted: &'a str,
}

/// Checks and splits a CNPJ.
pub fn cnpj_parts(text: &str) -> Result<String> {
    let cnpj = Cnpj::parse(text)?;
    Ok(json(&CnpjParts {
        value: cnpj.as_str(),
        root: cnpj.root(),
        branch: cnpj.branch(),
        check_digits: cnpj.check_digits(),
        formatted: &cnpj.formatted(),
    }))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AccessKeyParts<'a> {
    value: &'a str,
    document: &'a str,
    uf: &'a str,
    municipality: Option<&'a str>,
    year: u16,
    month: u8,
    issuer: &'a str,
    model: Option<&'a str>,
    series: Option<u16>,
    number: u64,
    emission_type: Option<&'a str>,
    code: &'a str,
    check_digit: &'a str,
}

/// Checks and splits an access key.
pub fn access_key_parts(text: &str) -> Result<String> {
    let key = AccessKey::parse(text)?;
    Ok(json(&AccessKeyParts {
        value: key.as_str(),
        document: key.document().as_str(),
        uf: key.uf(),
        municipality: key.municipality(),
        year: key.year(),
        month: key.month(),
        issuer: key.issuer(),
        model: key.model(),
        series: key.series(),
        number: key.number(),
        emission_type: key.emission_type(),
        code: key.code(),
        check_digit: key.check_digit(),
    }))
}

fn json(parts: &impl Serialize) -> String {
    serde_json::to_string(parts).expect("texts and numbers always serialise")
}
