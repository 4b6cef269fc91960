//! Events that come back from JavaScript, as the JSON text of their plain values.

use bridge::javascript::trusted;
use napi::{Env, JsString};
use napi_derive::napi;

use crate::error::guard;
use crate::record;

#[napi]
pub fn from_trusted(env: &Env, values: String) -> napi::Result<JsString<'_>> {
    record::event(env, || trusted(&values))
}

#[napi]
pub fn describe(env: &Env, values: String) -> napi::Result<String> {
    guard(env, || Ok(trusted(&values)?.to_string()))
}
