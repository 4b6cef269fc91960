//! How the core's errors and panics reach JavaScript.

use fiscalhook::Error;
use napi::{Env, Status};
use napi_derive::napi;

/// What is thrown. `lib/native.js` turns it into an instance of the public error class.
#[napi(object, object_from_js = false)]
pub struct Failure {
    pub class: &'static str,
    pub code: &'static str,
    pub http_status: u16,
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let class = bridge::javascript::error_class(&error);
        let (code, http_status) = (error.code().as_str(), error.http_status());
        Self { class, code, http_status, message: error.to_string() }
    }
}

/// Every exported function does its work in here, so that no panic ends the process.
pub fn guard<T>(env: &Env, work: impl FnOnce() -> fiscalhook::Result<T>) -> napi::Result<T> {
    bridge::guard(work).or_else(|error| {
        env.throw(Failure::from(error))?;
        Err(napi::Error::from_status(Status::PendingException))
    })
}

// JavaScript finds the faults below, and calls here so that the words are the core's.

#[napi]
pub fn refuse_body(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::body_not_raw()))
}

#[napi]
pub fn refuse_headers(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::headers_unreadable()))
}

#[napi]
pub fn refuse_secret(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::secret_not_text()))
}

#[napi]
pub fn refuse_identifier(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::identifier_not_text()))
}

#[napi]
pub fn refuse_data(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::data_not_json()))
}

#[napi]
pub fn refuse_type(env: &Env, name: String, expected: String) -> napi::Result<()> {
    guard(env, || Err(bridge::wrong_type(&name, &expected)))
}

#[napi]
pub fn refuse_config(env: &Env, message: String) -> napi::Result<()> {
    guard(env, || Err(bridge::invalid_config(message)))
}
