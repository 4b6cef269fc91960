//! An event as one flat string, which `lib/record.js` reads field by field on demand.
//!
//! A record is a table of slots, the body, then any text that is not in the body as it stands.
//! A slot is a big-endian `u64`: a number, or a text's start and end as two `u32`, or all ones for
//! null. The bytes cross as Latin-1, which V8 copies without decoding.

use fiscalhook::{Document, Event, Note, Timestamp};
use napi::bindgen_prelude::ToNapiValue;
use napi::{Env, JsString, JsValue, sys};

use crate::error::guard;

/// As many as `Slot` names in `lib/record.js`, and written in that order.
const SLOTS: usize = 35;
const TABLE: usize = SLOTS * size_of::<u64>();
const NULL: u64 = u64::MAX;

/// Room for the texts that a usual note adds after its body.
const SPARE: usize = 384;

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
    let body = bridge::body_text(event);
    let mut record = Record::new(body);
    record.text(Some(event.provider().as_str()));
    record.text(Some(event.id()));
    record.text(Some(event.r#type()));
    record.text(Some(event.kind().as_str()));
    record.text(event.document().map(Document::as_str));
    record.time(event.created_at());
    record.time(Some(event.signed_at()));
    record.text(event.issuer_cnpj());
    record.text(event.r#ref());
    record.text(event.related_event_id());
    record.text(Some(&bridge::data_json(event)));
    record.text(Some(body));
    record.number(event.version().map(i64::cast_unsigned));
    record.flag(event.stale());
    record.text(event.account());
    record.flag(event.note().is_some());
    if let Some(note) = event.note() {
        encode_note(&mut record, note);
    }
    record.finish()
}

fn encode_note(record: &mut Record<'_>, note: Note<'_>) {
    record.text(note.id());
    record.text(note.company_id());
    record.text(note.r#ref());
    record.text(note.issuer_cnpj());
    record.text(note.environment());
    record.number(note.series());
    record.number(note.number());
    record.text(note.access_key());
    record.text(note.protocol());
    record.time(note.authorized_at());
    record.text(note.status());
    record.text(note.message());
    record.text(note.sefaz_code());
    record.text(note.sefaz_message());
    record.text(note.total());
    record.text(note.xml_url());
    record.text(note.danfe_url());
    record.text(bridge::events_json(note).as_deref());
}

struct Record<'a> {
    body: &'a str,
    bytes: Vec<u8>,
    next_slot: usize,
}

impl<'a> Record<'a> {
    fn new(body: &'a str) -> Self {
        let mut bytes = Vec::with_capacity(TABLE + body.len() + SPARE);
        bytes.resize(TABLE, u8::MAX);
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

    /// Where `text` starts in the record. It is appended unless it is a slice of the body.
    fn place(&mut self, text: &str) -> usize {
        if self.body.as_bytes().as_ptr_range().contains(&text.as_ptr()) {
            return TABLE + (text.as_ptr().addr() - self.body.as_ptr().addr());
        }
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.len() - text.len()
    }

    fn time(&mut self, time: Option<Timestamp>) {
        self.number(time.map(|time| time.as_millisecond().cast_unsigned()));
    }

    fn flag(&mut self, flag: bool) {
        self.number(Some(flag.into()));
    }

    fn number(&mut self, number: Option<u64>) {
        let (slots, _) = self.bytes[..TABLE].as_chunks_mut();
        slots[self.next_slot] = number.unwrap_or(NULL).to_be_bytes();
        self.next_slot += 1;
    }

    /// The last slot says whether all the text is ASCII, and so needs no decoding.
    fn finish(mut self) -> Vec<u8> {
        self.next_slot = SLOTS - 1;
        self.flag(self.bytes[TABLE..].is_ascii());
        self.bytes
    }
}
