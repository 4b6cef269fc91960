//! Verifying a delivery.

use bridge::{HeaderNames, HeaderScan, javascript};
use fiscalhook::{Headers as _, Verifier};
use napi::bindgen_prelude::{Either, External};
use napi::{Env, JsExternal, JsString};
use napi_derive::napi;

use crate::error::guard;
use crate::record;

/// The signature header's value, or every header as a pair. A value that is not text is `None`.
pub type Headers = Either<String, Vec<(String, Option<String>)>>;

#[napi]
pub fn create_verifier(
    env: &Env,
    provider: String,
    secrets: Vec<String>,
    tolerance: Option<f64>,
    max_body: Option<f64>,
    header: Option<String>,
) -> napi::Result<External<Verifier>> {
    guard(env, || {
        bridge::verifier(&provider, secrets, tolerance, max_body, header.as_deref())
            .map(External::new)
    })
}

#[napi]
pub fn header_names(
    env: &Env,
    provider: String,
    header: Option<String>,
) -> napi::Result<Vec<String>> {
    guard(env, || javascript::header_names(&provider, header.as_deref()))
}

#[napi]
pub fn verify<'env>(
    env: &'env Env,
    verifier: JsExternal<'_>,
    body: &[u8],
    headers: Headers,
    now: Option<f64>,
) -> napi::Result<JsString<'env>> {
    let verifier = unwrap(&verifier)?;
    record::event(env, || {
        verifier.verify_at(body, scan(bridge::header_names(verifier), &headers)?, bridge::now(now)?)
    })
}

#[napi]
pub fn verify_signature(
    env: &Env,
    verifier: JsExternal<'_>,
    body: &[u8],
    headers: Headers,
    now: Option<f64>,
) -> napi::Result<()> {
    let verifier = unwrap(&verifier)?;
    guard(env, || {
        verifier.verify_signature_at(
            body,
            scan(bridge::header_names(verifier), &headers)?,
            bridge::now(now)?,
        )
    })
}

/// An `&External` argument would also register a borrow, on every call. Nothing changes a verifier.
fn unwrap<'a>(handle: &'a JsExternal<'_>) -> napi::Result<&'a Verifier> {
    Ok(handle.get_value()?)
}

pub(crate) fn scan(names: HeaderNames, headers: &Headers) -> fiscalhook::Result<HeaderScan<'_>> {
    match headers {
        Either::A(value) => Ok(value.scan(names)),
        Either::B(pairs) => {
            javascript::scan(names, pairs.iter().map(|(name, value)| (&**name, value.as_deref())))
        }
    }
}
