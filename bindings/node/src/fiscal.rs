//! Checking and splitting identifiers.

use fiscalhook::{AccessKey, Cnpj};
use napi::Env;
use napi_derive::napi;

use crate::error::guard;

#[napi(object, object_from_js = false)]
pub struct CnpjParts {
    pub value: String,
    pub root: String,
    pub branch: String,
    pub check_digits: String,
    pub formatted: String,
}

#[napi]
pub fn parse_cnpj(env: &Env, text: String) -> napi::Result<CnpjParts> {
    guard(env, || {
        let cnpj = Cnpj::parse(&text)?;
        Ok(CnpjParts {
            value: cnpj.as_str().into(),
            root: cnpj.root().into(),
            branch: cnpj.branch().into(),
            check_digits: cnpj.check_digits().into(),
            formatted: cnpj.formatted(),
        })
    })
}

#[napi(object, object_from_js = false, use_nullable = true)]
pub struct AccessKeyParts {
    pub value: String,
    pub document: &'static str,
    pub uf: &'static str,
    pub municipality: Option<String>,
    pub year: u16,
    pub month: u8,
    pub issuer: String,
    pub model: Option<String>,
    pub series: Option<u16>,
    pub number: i64,
    pub emission_type: Option<String>,
    pub code: String,
    pub check_digit: String,
}

#[napi]
pub fn parse_access_key(env: &Env, text: String) -> napi::Result<AccessKeyParts> {
    guard(env, || {
        let key = AccessKey::parse(&text)?;
        Ok(AccessKeyParts {
            value: key.as_str().into(),
            document: key.document().as_str(),
            uf: key.uf(),
            municipality: key.municipality().map(Into::into),
            year: key.year(),
            month: key.month(),
            issuer: key.issuer().into(),
            model: key.model().map(Into::into),
            series: key.series(),
            number: key.number().cast_signed(),
            emission_type: key.emission_type().map(Into::into),
            code: key.code().into(),
            check_digit: key.check_digit().into(),
        })
    })
}
