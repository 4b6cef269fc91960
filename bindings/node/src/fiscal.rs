//! Checking and splitting identifiers. The parts cross as JSON.

use bridge::javascript;
use napi::Env;
use napi_derive::napi;

use crate::error::guard;

#[napi]
pub fn parse_cnpj(env: &Env, text: String) -> napi::Result<String> {
    guard(env, || javascript::cnpj_parts(&text))
}

#[napi]
pub fn parse_access_key(env: &Env, text: String) -> napi::Result<String> {
    guard(env, || javascript::access_key_parts(&text))
}
