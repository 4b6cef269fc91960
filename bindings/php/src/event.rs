//! `Fiscalhook\Event` and `Fiscalhook\Note`.

use bridge::{FieldType, FieldValue, NOTE_FIELDS};
use ext_php_rs::class::ClassEntryInfo;
use ext_php_rs::types::Zval;
use fiscalhook::{Document, Event, Result, Timestamp};

use crate::plain;
use crate::zend::{
    Call, Class, Entry, Function, Property, Type, date_time, handler, json_decode,
    json_serializable, new_object, value,
};

pub const JSON_SERIALIZABLE: ClassEntryInfo = (json_serializable, "\\JsonSerializable");

pub const TEXT: Type = Type::STRING.or_null();
const INTEGER: Type = Type::INT.or_null();
pub const TIME: Type = Type::object("DateTimeImmutable");

impl Class for Event {
    const NAME: &str = "Fiscalhook\\Event";
    const INTERFACES: &[ClassEntryInfo] = &[JSON_SERIALIZABLE];
    const PROPERTIES: &[Property<Self>] = &[
        Property("provider", Type::STRING, |event| value(event.provider().as_str())),
        Property("id", Type::STRING, |event| value(event.id())),
        Property("type", Type::STRING, |event| value(event.r#type())),
        Property("kind", Type::STRING, |event| value(event.kind().as_str())),
        Property("document", TEXT, |event| value(event.document().map(Document::as_str))),
        Property("createdAt", TIME.or_null(), |event| time(event.created_at())),
        Property("signedAt", TIME, |event| date_time(event.signed_at())),
        Property("issuerCnpj", TEXT, |event| value(event.issuer_cnpj())),
        Property("ref", TEXT, |event| value(event.r#ref())),
        Property("relatedEventId", TEXT, |event| value(event.related_event_id())),
        Property("note", Type::object(Note::NAME).or_null(), |event| {
            Note::of(event).map_or_else(Zval::null, new_object)
        }),
        Property("data", Type::MIXED, |event| json_decode(&bridge::data_json(event))),
        Property("body", Type::STRING, |event| value(bridge::body_text(event))),
        Property("version", INTEGER, |event| value(event.version())),
        Property("stale", Type::BOOL, |event| value(event.stale())),
        Property("account", TEXT, |event| value(event.account())),
        Property("attempt", Type::INT, |event| value(event.attempt())),
        Property("origin", Type::STRING, |event| value(event.origin().as_str())),
    ];
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new_static("fromTrusted", handler!(|call| trusted(call).map(new_object)))
            .required(&["values"])
            .returns(Type::object(Self::NAME)),
        Function::new("jsonSerialize", handler!(|call| Ok(plain::event(call.this()?))))
            .returns(Type::ARRAY),
        Function::new("__serialize", handler!(|call| Ok(plain::essentials(call.this()?))))
            .returns(Type::ARRAY),
        Function::new("__unserialize", handler!(|call| call.initialize(trusted(call)?)))
            .required(&["data"])
            .returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

/// An event that has a note. The core's note only borrows from its event.
#[derive(Clone)]
pub struct Note(Event);

impl Note {
    fn of(event: &Event) -> Option<Self> {
        event.note().map(|_| Self(event.clone()))
    }

    fn get(&self) -> fiscalhook::Note<'_> {
        self.0.note().expect("checked by Note::of")
    }
}

impl Class for Note {
    const NAME: &str = "Fiscalhook\\Note";
    const INTERFACES: &[ClassEntryInfo] = &[JSON_SERIALIZABLE];
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new(
            "jsonSerialize",
            handler!(|call| Ok(plain::note(call.this::<Note>()?.get()))),
        )
        .returns(Type::ARRAY),
        Function::new("__serialize", handler!(serialize_note)).returns(Type::ARRAY),
        Function::new("__unserialize", handler!(unserialize_note))
            .required(&["data"])
            .returns(Type::VOID),
    ];

    fn properties() -> impl Iterator<Item = (&'static str, Type)> {
        NOTE_FIELDS.iter().map(|field| {
            let r#type = match field.r#type {
                FieldType::Text | FieldType::Money => Type::STRING,
                FieldType::Integer => Type::INT,
                FieldType::Time => TIME,
                FieldType::List => Type::ARRAY,
            };
            (field.camel_name, r#type.or_null())
        })
    }

    fn property(&self, index: usize) -> Zval {
        match NOTE_FIELDS[index].read(self.get()) {
            None => Zval::null(),
            Some(FieldValue::Text(text) | FieldValue::Money(text)) => value(text),
            Some(FieldValue::Integer(number)) => value(number),
            Some(FieldValue::Time(time)) => date_time(time),
            Some(FieldValue::List(list)) => json_decode(list.0),
        }
    }

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn serialize_note(call: &Call) -> Result<Zval> {
    let Note(event) = call.this()?;
    Ok(plain::essentials(event))
}

fn unserialize_note(call: &Call) -> Result<Zval> {
    let no_note = || bridge::invalid_config("these are the values of an event with no note");
    call.initialize(Note::of(&trusted(call)?).ok_or_else(no_note)?)
}

fn trusted(call: &Call) -> Result<Event> {
    let [values] = call.arguments();
    plain::read(values)
}

pub fn time(time: Option<Timestamp>) -> Zval {
    time.map_or_else(Zval::null, date_time)
}
