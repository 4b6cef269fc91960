//! Checks the arguments that come from a dynamic language.
//!
//! Numbers arrive as `f64`. A binding passes NaN for a value that is not a number, and so gets
//! the same message as the other languages.

use std::time::Duration;

use fiscalhook::internal::{data_not_json, error, not_an_attempt, not_unix_seconds, parse_time};
use fiscalhook::testing::{self, Delivery};
use fiscalhook::{Error, ErrorCode, Provider, Result, RetrySchedule, Timestamp, Verifier};
use serde_json::value::RawValue;

/// A hundred years: beyond any real setting, and far from overflowing a store's clock.
const MAX_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

/// Builds a verifier. The binding leaves out its language's unset secrets.
pub fn verifier(
    provider: &str,
    secrets: impl IntoIterator<Item = impl AsRef<str>>,
    tolerance: Option<f64>,
    max_body: Option<f64>,
    header: Option<&str>,
) -> Result<Verifier> {
    let mut verifier = match header {
        Some(header) => Verifier::with_header(provider.parse()?, secrets, header),
        None => Verifier::new(provider.parse()?, secrets),
    }?;
    if let Some(tolerance) = tolerance {
        verifier = verifier.with_tolerance(seconds("tolerance", tolerance)?);
    }
    if let Some(max_body) = max_body {
        verifier = verifier.with_max_body(count("max_body", max_body)? as usize);
    }
    Ok(verifier)
}

/// The caller's `now` in whole seconds, or the current time.
pub fn now(now: Option<f64>) -> Result<i64> {
    now.map_or_else(
        || Ok(Timestamp::now().as_second()),
        |now| Ok(time("now", now.floor())?.as_second()),
    )
}

/// A time given in Unix seconds, to the nearest millisecond.
pub fn time(name: &str, seconds: f64) -> Result<Timestamp> {
    Timestamp::from_millisecond((seconds * 1000.0).round() as i64)
        .ok()
        .filter(|_| seconds >= 0.0)
        .ok_or_else(|| not_unix_seconds(name))
}

/// A time given as RFC 3339 text.
pub fn time_text(name: &str, text: &str) -> Result<Timestamp> {
    parse_time(text.trim()).ok_or_else(|| {
        invalid_config(format!(
            "{name} must be a time with its offset, such as 2026-10-04T15:50:12-03:00"
        ))
    })
}

/// A duration given in seconds.
pub fn seconds(name: &str, seconds: f64) -> Result<Duration> {
    if (0.0..=MAX_SECONDS).contains(&seconds) {
        return Ok(Duration::from_secs_f64(seconds));
    }
    Err(invalid_config(format!("{name} must be a number of seconds, from zero to 100 years")))
}

/// A whole number from 1 up. One past `u32::MAX` counts as that.
pub fn count(name: &str, count: f64) -> Result<u32> {
    if count >= 1.0 && count.fract() == 0.0 {
        return Ok(count as u32);
    }
    Err(invalid_config(format!("{name} must be a whole number, 1 or more")))
}

/// A provider's schedule, or an error if it publishes none.
pub fn retry_schedule(provider: &str) -> Result<RetrySchedule> {
    let schedule = RetrySchedule::new(provider.parse()?);
    schedule.delay_after(1).map(|_| schedule)
}

/// [`RetrySchedule::delay_after`], in whole seconds.
pub fn delay_after(schedule: RetrySchedule, attempt: f64) -> Result<Option<u32>> {
    let attempt = count("attempt", attempt).map_err(|_| not_an_attempt())?;
    Ok(schedule.delay_after(attempt)?.map(|delay| delay.as_secs() as u32))
}

/// The options of [`delivery`].
pub struct DeliveryArguments<'a> {
    /// JSON text, whose numbers are kept as written.
    pub data: Option<&'a str>,
    /// The event's id.
    pub id: Option<&'a str>,
    /// When the event was generated.
    pub created_at: Option<Timestamp>,
    /// The time of signing, in Unix seconds.
    pub now: Option<f64>,
    /// The name of a token's header.
    pub header: Option<&'a str>,
}

/// [`testing::delivery`] in one call.
pub fn delivery(
    provider: &str,
    event_type: &str,
    secret: &str,
    DeliveryArguments { data, id, created_at, now, header }: DeliveryArguments<'_>,
) -> Result<Delivery> {
    let mut builder = testing::delivery(provider.parse::<Provider>()?, event_type, secret);
    if let Some(data) = data {
        builder =
            builder.data(serde_json::from_str::<&RawValue>(data).map_err(|_| data_not_json())?);
    }
    if let Some(id) = id {
        builder = builder.id(id);
    }
    if let Some(created_at) = created_at {
        builder = builder.created_at(created_at);
    }
    if let Some(header) = header {
        builder = builder.header(header);
    }
    if now.is_some() {
        builder = builder.now(self::now(now)?);
    }
    builder.build()
}

/// The body is neither bytes nor a string.
pub fn body_not_raw() -> Error {
    error(
        ErrorCode::BodyNotRaw,
        "the body must be the request's raw bytes, but it is parsed or missing: a JSON or form \
         middleware probably ran first. Read the raw body on this route, ahead of any parser",
    )
}

/// The headers are in no form that the binding can read.
pub fn headers_unreadable() -> Error {
    wrong_type("headers", "the request's headers, or the signature header's value")
}

/// A secret is neither text nor unset.
pub fn secret_not_text() -> Error {
    wrong_type("a secret", "text")
}

/// An identifier to parse is not text. A number would have lost its leading zeros.
pub fn identifier_not_text() -> Error {
    error(ErrorCode::InvalidIdentifier, "a CNPJ or an access key must be given as text")
}

/// A handler cannot be called, or is a generator: calling one runs none of it, yet its event would
/// be marked done.
pub fn not_a_handler() -> Error {
    wrong_type("a handler", "a function of the event, with no yield")
}

/// Any other argument of the wrong type. Its value is not repeated, as it may be a secret.
pub fn wrong_type(name: &str, expected: &str) -> Error {
    invalid_config(format!("{name} must be {expected}"))
}

/// A wrong argument, or a misuse that only one language allows.
pub fn invalid_config(message: impl Into<String>) -> Error {
    error(ErrorCode::InvalidConfig, message.into())
}
