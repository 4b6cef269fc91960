//! Verifying a delivery.

use bridge::{HeaderNames, HeaderScan};
use fiscalhook::Verifier;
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

/// The headers that the core asks for, in lower case as Node has them. The signature's is first.
#[napi]
pub fn header_names(
    env: &Env,
    provider: String,
    header: Option<String>,
) -> napi::Result<Vec<String>> {
    guard(env, || {
        Ok(HeaderNames::new(provider.parse()?, header.as_deref())?
            .all()
            .map(str::to_lowercase)
            .collect())
    })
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
    let mut scan = HeaderScan::new(names);
    match headers {
        Either::A(value) => scan.push(HeaderScan::SIGNATURE, value.as_bytes()),
        Either::B(pairs) => {
            for (name, value) in pairs {
                if let Some(place) = scan.wants(name.as_bytes()) {
                    let value = value.as_ref().ok_or_else(bridge::headers_unreadable)?;
                    scan.push(place, value.as_bytes());
                }
            }
        }
    }
    Ok(scan)
}
