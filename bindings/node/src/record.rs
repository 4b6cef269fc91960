//! An event as one flat string, which `lib/record.js` reads field by field on demand. Building a
//! JavaScript object through N-API would take longer than verifying.
//!
//! A record is a table of slots, the body, then any text that is not in the body as it stands.
//! A slot is a big-endian `u64`: a number, or a text's start and end as two `u32`, or all ones for
//! null. The bytes cross as Latin-1, which V8 copies without decoding.

use bridge::{FieldValue, NOTE_FIELDS};
use fiscalhook::{Document, Event, Timestamp};
use napi::bindgen_prelude::ToNapiValue;
use napi::{Env, JsString, JsValue, sys};
use napi_derive::napi;

use crate::error::guard;

type WriteSlot = fn(&mut Record<'_>, &Event);

/// The first slots. One for each of the note's fields comes after them.
const EVENT_SLOTS: &[(&str, WriteSlot)] = &[
    ("provider", |record, event| record.text(Some(event.provider().as_str()))),
    ("id", |record, event| record.text(Some(event.id()))),
    ("type", |record, event| record.text(Some(event.r#type()))),
    ("kind", |record, event| record.text(Some(event.kind().as_str()))),
    ("document", |record, event| record.text(event.document().map(Document::as_str))),
    ("createdAt", |record, event| record.time(event.created_at())),
    ("signedAt", |record, event| record.time(Some(event.signed_at()))),
    ("issuerCnpj", |record, event| record.text(event.issuer_cnpj())),
    ("ref", |record, event| record.text(event.r#ref())),
    ("relatedEventId", |record, event| record.text(event.related_event_id())),
    ("data", |record, event| record.text(Some(&bridge::data_json(event)))),
    ("body", |record, event| record.text(Some(bridge::body_text(event)))),
    ("version", |record, event| record.number(event.version().map(i64::cast_unsigned))),
    ("stale", |record, event| record.number(Some(event.stale().into()))),
    ("account", |record, event| record.text(event.account())),
    ("attempt", |record, event| record.number(Some(event.attempt().into()))),
    ("hasNote", |record, event| record.number(Some(event.note().is_some().into()))),
];

const TABLE_BYTES: usize = (EVENT_SLOTS.len() + NOTE_FIELDS.len()) * size_of::<u64>();
const NULL: u64 = u64::MAX;

/// The names of a record's slots, in order. JavaScript numbers them from this.
#[napi(object, object_from_js = false)]
pub struct Layout {
    pub event: Vec<&'static str>,
    /// Each field's name and type.
    pub note: Vec<(&'static str, String)>,
}

#[napi]
pub fn record_layout() -> Layout {
    let note = NOTE_FIELDS.iter().map(|field| (field.camel_name, format!("{:?}", field.r#type)));
    Layout { event: EVENT_SLOTS.iter().map(|&(name, _)| name).collect(), note: note.collect() }
}

/// Makes an event under the guard, and returns its record.
pub fn event(
    env: &Env,
    make: impl FnOnce() -> fiscalhook::Result<Event>,
) -> napi::Result<JsString<'_>> {
    env.create_string_latin1(guard(env, || Ok(encode(&make()?)))?)
}

/// A record made on any thread, which becomes a string as it crosses.
pub struct Encoded(Vec<u8>);

impl From<&Event> for Encoded {
    fn from(event: &Event) -> Self {
        Self(encode(event))
    }
}

impl ToNapiValue for Encoded {
    unsafe fn to_napi_value(env: sys::napi_env, record: Self) -> napi::Result<sys::napi_value> {
        Ok(Env::from_raw(env).create_string_latin1(record.0)?.raw())
    }
}

fn encode(event: &Event) -> Vec<u8> {
    let mut record = Record::new(bridge::body_text(event));
    for (_, write) in EVENT_SLOTS {
        write(&mut record, event);
    }
    let Some(note) = event.note() else { return record.bytes };
    for field in NOTE_FIELDS {
        match field.read(note) {
            None => record.number(None),
            Some(FieldValue::Text(text) | FieldValue::Money(text)) => record.text(Some(text)),
            Some(FieldValue::Integer(number)) => record.number(Some(number)),
            Some(FieldValue::Time(time)) => record.time(Some(time)),
            Some(FieldValue::List(list)) => record.text(Some(list.0)),
        }
    }
    record.bytes
}

struct Record<'a> {
    body: &'a str,
    bytes: Vec<u8>,
    next_slot: usize,
}

impl<'a> Record<'a> {
    fn new(body: &'a str) -> Self {
        // With room for the texts that a usual note adds after its body.
        let mut bytes = Vec::with_capacity(TABLE_BYTES + body.len() + 512);
        bytes.resize(TABLE_BYTES, u8::MAX);
        bytes.extend_from_slice(body.as_bytes());
        Self { body, bytes, next_slot: 0 }
    }

    fn text(&mut self, text: Option<&str>) {
        let span = text.map(|text| {
            let start = self.place(text) as u64;
            (start << 32) | (start + text.len() as u64)
        });
        self.number(span);
    }

    /// Where `text` starts in the record. It is appended unless it is a slice of the body, or else
    /// `data` and `events` would triple a large event's size.
    fn place(&mut self, text: &str) -> usize {
        if self.body.as_bytes().as_ptr_range().contains(&text.as_ptr()) {
            return TABLE_BYTES + (text.as_ptr().addr() - self.body.as_ptr().addr());
        }
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.len() - text.len()
    }

    fn time(&mut self, time: Option<Timestamp>) {
        self.number(time.map(|time| time.as_millisecond().cast_unsigned()));
    }

    fn number(&mut self, number: Option<u64>) {
        let (slots, _) = self.bytes[..TABLE_BYTES].as_chunks_mut();
        slots[self.next_slot] = number.unwrap_or(NULL).to_be_bytes();
        self.next_slot += 1;
    }
}
