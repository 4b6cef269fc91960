//! An event as one flat string, which `bindings/node/lib/record.js` reads. Building a JavaScript
//! object through N-API would take longer than verifying.
//!
//! A record is a table of slots, the body, any JSON that is not in the body as it stands, and then
//! the texts of all the fields, which JavaScript decodes in one go. A slot is a big-endian `u64`: a
//! number, or a start and an end as two `u32`, or all ones for null. A text's place is in UTF-16
//! units among the texts. Any other is in bytes of the record, which crosses as Latin-1 because V8
//! copies that without decoding.

use fiscalhook::internal::{FieldValue, NOTE_FIELDS, body_text, data_json};
use fiscalhook::{Document, Event, Timestamp};

type WriteSlot = fn(&mut Record<'_>, &Event);

/// The last slots. One for each of the note's fields comes before them.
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
    ("data", |record, event| record.raw(&data_json(event))),
    ("body", |record, event| record.raw(body_text(event))),
    ("version", |record, event| record.number(event.version().map(i64::cast_unsigned))),
    ("stale", |record, event| record.number(Some(event.stale().into()))),
    ("account", |record, event| record.text(event.account())),
    ("attempt", |record, event| record.number(Some(event.attempt().into()))),
    ("origin", |record, event| record.text(Some(event.origin().as_str()))),
    ("hasNote", |record, event| record.number(Some(event.note().is_some().into()))),
    ("textsAreAscii", |record, _| record.number(Some(record.texts_are_ascii().into()))),
    ("texts", |record, _| record.append_texts()),
];

const TABLE_BYTES: usize = (EVENT_SLOTS.len() + NOTE_FIELDS.len()) * size_of::<u64>();
/// Room for the texts of a usual note.
const USUAL_TEXTS: usize = 1024;
const NULL: u64 = u64::MAX;

/// The names of a record's slots, in order: the note's, then the event's. JavaScript numbers them
/// from this.
pub fn record_layout() -> (Vec<&'static str>, Vec<&'static str>) {
    (
        NOTE_FIELDS.iter().map(|field| field.camel_name).collect(),
        EVENT_SLOTS.iter().map(|&(name, _)| name).collect(),
    )
}

/// An event's record.
pub fn record(event: &Event) -> Vec<u8> {
    let mut record = Record::new(body_text(event));
    let note = event.note();
    for field in NOTE_FIELDS {
        match note.and_then(|note| field.read(note)) {
            None => record.number(None),
            Some(FieldValue::Text(text) | FieldValue::Money(text)) => record.text(Some(text)),
            Some(FieldValue::Integer(number)) => record.number(Some(number)),
            Some(FieldValue::Time(time)) => record.time(Some(time)),
            Some(FieldValue::List(list)) => record.raw(list.0),
        }
    }
    for (_, write) in EVENT_SLOTS {
        write(&mut record, event);
    }
    record.bytes
}

struct Record<'a> {
    body: &'a str,
    bytes: Vec<u8>,
    next_slot: usize,
    texts: String,
    /// The length of `texts` in UTF-16.
    units: usize,
}

impl<'a> Record<'a> {
    fn new(body: &'a str) -> Self {
        let mut bytes = Vec::with_capacity(TABLE_BYTES + body.len() + USUAL_TEXTS);
        bytes.resize(TABLE_BYTES, u8::MAX);
        bytes.extend_from_slice(body.as_bytes());
        Self { body, bytes, next_slot: 0, texts: String::with_capacity(USUAL_TEXTS), units: 0 }
    }

    fn text(&mut self, text: Option<&str>) {
        let Some(text) = text else { return self.number(None) };
        let units = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        self.span(self.units, units);
        self.texts.push_str(text);
        self.units += units;
    }

    fn texts_are_ascii(&self) -> bool {
        self.units == self.texts.len()
    }

    fn append_texts(&mut self) {
        let texts = std::mem::take(&mut self.texts);
        self.raw(&texts);
    }

    /// `text` is appended unless it is a slice of the body, or else `data` and `events` would triple
    /// a large event's size.
    fn raw(&mut self, text: &str) {
        if self.body.as_bytes().as_ptr_range().contains(&text.as_ptr()) {
            let start = TABLE_BYTES + (text.as_ptr().addr() - self.body.as_ptr().addr());
            return self.span(start, text.len());
        }
        self.span(self.bytes.len(), text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    fn span(&mut self, start: usize, length: usize) {
        self.number(Some(((start as u64) << 32) | (start + length) as u64));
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
