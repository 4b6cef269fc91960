//! Hands an event to JavaScript as its flat record, in a Latin-1 string.

use bridge::javascript::{self, record};
use fiscalhook::Event;
use napi::bindgen_prelude::ToNapiValue;
use napi::{Env, JsString, JsValue, sys};
use napi_derive::napi;

use crate::error::guard;

/// The names of a record's slots, in order.
#[napi(object, object_from_js = false)]
pub struct Layout {
    pub note: Vec<&'static str>,
    pub event: Vec<&'static str>,
}

#[napi]
pub fn record_layout() -> Layout {
    let (note, event) = javascript::record_layout();
    Layout { note, event }
}

/// Makes an event under the guard, and returns its record.
pub fn event(
    env: &Env,
    make: impl FnOnce() -> fiscalhook::Result<Event>,
) -> napi::Result<JsString<'_>> {
    env.create_string_latin1(guard(env, || Ok(record(&make()?)))?)
}

/// A record made on any thread, which becomes a string as it crosses.
pub struct Encoded(Vec<u8>);

impl From<&Event> for Encoded {
    fn from(event: &Event) -> Self {
        Self(record(event))
    }
}

impl ToNapiValue for Encoded {
    unsafe fn to_napi_value(env: sys::napi_env, record: Self) -> napi::Result<sys::napi_value> {
        Ok(Env::from_raw(env).create_string_latin1(record.0)?.raw())
    }
}
