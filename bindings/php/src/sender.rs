//! `Fiscalhook\sign`, `Fiscalhook\RetrySchedule` and `Fiscalhook\Testing`.

use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};
use ext_php_rs::zend::ClassEntry;
use fiscalhook::{Result, RetrySchedule, Timestamp};

use crate::arguments::{self, number, optional, optional_number, text};
use crate::plain;
use crate::zend::{self, Call, Class, Entry, Function, Property, Type, handler, value};

/// `JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_PRESERVE_ZERO_FRACTION`
const JSON_FLAGS: i32 = 64 | 256 | 1024;

pub const SIGN: Function = Function::new("Fiscalhook\\sign", handler!(sign))
    .required(&["secret", "body"])
    .optional(&["now"])
    .returns(Type::STRING);

fn sign(call: &Call) -> Result<Zval> {
    let [secret, body, now] = call.arguments();
    let (secret, body) = (arguments::secret(secret)?, arguments::body(body)?);
    fiscalhook::sign_at(secret, body, bridge::now(optional_number(now))?).map(value)
}

impl Class for RetrySchedule {
    const NAME: &str = "Fiscalhook\\RetrySchedule";
    const PROPERTIES: &[Property<Self>] =
        &[Property("maxAttempts", Type::INT, |schedule| value(schedule.max_attempts()))];
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(construct_schedule)).required(&["provider"]),
        Function::new("delayAfter", handler!(delay_after))
            .required(&["attempt"])
            .returns(Type::INT.or_null()),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn construct_schedule(call: &Call) -> Result<Zval> {
    let [provider] = call.arguments();
    call.initialize(bridge::retry_schedule(text("provider", provider)?)?)
}

fn delay_after(call: &Call) -> Result<Zval> {
    let [attempt] = call.arguments();
    bridge::delay_after(*call.this()?, number(attempt)).map(value)
}

#[derive(Clone)]
pub struct Testing;

impl Class for Testing {
    const NAME: &str = "Fiscalhook\\Testing";
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new_static("delivery", handler!(delivery))
            .required(&["provider", "type", "secret"])
            .optional(&["data", "id", "createdAt", "now", "header"])
            .returns(Type::ARRAY),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn delivery(call: &Call) -> Result<Zval> {
    let [provider, event_type, secret, data, id, created_at, now, header] = call.arguments();
    let delivery = bridge::delivery(
        text("provider", provider)?,
        text("type", event_type)?,
        arguments::secret(secret)?,
        bridge::DeliveryArguments {
            data: optional(data).map(json_object).transpose()?.as_deref(),
            id: arguments::optional_text("id", id)?,
            created_at: optional(created_at).map(|given| time("created_at", given)).transpose()?,
            now: optional_number(now),
            header: arguments::optional_text("header", header)?,
        },
    )?;
    let mut body = Zval::new();
    body.set_zend_string(ZendStr::new(delivery.body, false));
    let headers = plain::map(delivery.headers.into_iter().map(|(name, text)| (name, value(text))));
    Ok(value(vec![body, headers]))
}

fn json_object(data: &Zval) -> Result<String> {
    // PHP has one empty array, and would write it as a list.
    if data.array().is_some_and(ZendHashTable::is_empty) {
        return Ok("{}".to_owned());
    }
    let json = zend::call("json_encode", vec![data, &JSON_FLAGS]);
    json.and_then(|json| json.string()).ok_or_else(bridge::data_not_json)
}

/// A `DateTimeInterface`, RFC 3339 text or Unix seconds.
fn time(name: &str, given: &Zval) -> Result<Timestamp> {
    if let Some(text) = given.str() {
        return bridge::time_text(name, text);
    }
    let date_time = given.object().zip(ClassEntry::try_find("DateTimeInterface"));
    let seconds = date_time
        .filter(|(object, interface)| object.instance_of(interface))
        .and_then(|_| zend::call("date_format", vec![given, &"U.v"])?.str()?.parse().ok());
    bridge::time(name, seconds.unwrap_or_else(|| number(given)))
}
