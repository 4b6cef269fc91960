//! Events that come back from JavaScript, as the JSON text of their plain values.

use fiscalhook::Event;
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

/// Text that is not JSON gets the core's message for unusable values.
pub(crate) fn trusted(values: &str) -> fiscalhook::Result<Event> {
    bridge::event_from_values(&serde_json::from_str(values).unwrap_or_default())
}
