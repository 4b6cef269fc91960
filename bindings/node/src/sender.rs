//! Signing, retry schedules and test deliveries.

use napi::Env;
use napi::bindgen_prelude::Either;
use napi_derive::napi;

use crate::error::guard;

#[napi]
pub fn sign(env: &Env, secret: String, body: &[u8], now: Option<f64>) -> napi::Result<String> {
    guard(env, || fiscalhook::sign_at(&secret, body, bridge::now(now)?))
}

#[napi]
pub fn max_attempts(env: &Env, provider: String) -> napi::Result<u32> {
    guard(env, || Ok(bridge::retry_schedule(&provider)?.max_attempts()))
}

#[napi]
pub fn delay_after(env: &Env, provider: String, attempt: f64) -> napi::Result<Option<u32>> {
    guard(env, || bridge::delay_after(bridge::retry_schedule(&provider)?, attempt))
}

#[napi(object, object_to_js = false)]
pub struct DeliveryOptions {
    pub data: Option<String>,
    pub id: Option<String>,
    pub created_at: Option<Either<f64, String>>,
    pub now: Option<f64>,
    pub header: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct Delivery {
    /// Text, because a buffer made here would hold native memory.
    pub body: String,
    pub headers: Vec<(&'static str, String)>,
}

#[napi]
pub fn delivery(
    env: &Env,
    provider: String,
    event_type: String,
    secret: String,
    options: DeliveryOptions,
) -> napi::Result<Delivery> {
    guard(env, || {
        let created_at = match options.created_at {
            Some(Either::A(seconds)) => Some(bridge::time("created_at", seconds)?),
            Some(Either::B(text)) => Some(bridge::time_text("created_at", &text)?),
            None => None,
        };
        let arguments = bridge::DeliveryArguments {
            data: options.data.as_deref(),
            id: options.id.as_deref(),
            created_at,
            now: options.now,
            header: options.header.as_deref(),
        };
        let made = bridge::delivery(&provider, &event_type, &secret, arguments)?;
        Ok(Delivery { body: String::from_utf8_lossy(&made.body).into(), headers: made.headers })
    })
}
