//! Verifying a delivery.

use bridge::HeaderScan;
use fiscalhook::{Provider, Verifier};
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
) -> napi::Result<External<Verifier>> {
    guard(env, || bridge::verifier(&provider, secrets, tolerance, max_body).map(External::new))
}

/// The signature header's name as Node spells it, in lower case.
#[napi]
pub fn signature_header(env: &Env, provider: String) -> napi::Result<String> {
    guard(env, || Ok(provider.parse::<Provider>()?.signature_header().to_ascii_lowercase()))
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
        verifier.verify_at(body, scan(verifier.provider(), &headers)?, bridge::now(now)?)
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
        verifier.verify_signature_at(body, scan(verifier.provider(), &headers)?, bridge::now(now)?)
    })
}

/// An `&External` argument would also register a borrow, on every call. Nothing changes a verifier.
fn unwrap<'a>(handle: &'a JsExternal<'_>) -> napi::Result<&'a Verifier> {
    Ok(handle.get_value()?)
}

pub(crate) fn scan(provider: Provider, headers: &Headers) -> fiscalhook::Result<HeaderScan<'_>> {
    let mut scan = HeaderScan::new(provider);
    match headers {
        Either::A(value) => scan.push(value.as_bytes()),
        Either::B(pairs) => {
            for (name, value) in pairs {
                if scan.wants(name.as_bytes()) {
                    scan.push(value.as_ref().ok_or_else(bridge::headers_unreadable)?.as_bytes());
                }
            }
        }
    }
    Ok(scan)
}
