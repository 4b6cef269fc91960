//! `Fiscalhook\Event` and `Fiscalhook\Note`.

use ext_php_rs::class::ClassEntryInfo;
use ext_php_rs::types::Zval;
use fiscalhook::{Document, Event, Result, Timestamp};

use crate::plain;
use crate::zend::{
    Call, Class, Entry, Function, Property, Type, date_time, handler, json_decode,
    json_serializable, new_object, value,
};

const JSON_SERIALIZABLE: ClassEntryInfo = (json_serializable, "\\JsonSerializable");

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
    const PROPERTIES: &[Property<Self>] = &[
        Property("id", TEXT, |note| value(note.get().id())),
        Property("companyId", TEXT, |note| value(note.get().company_id())),
        Property("ref", TEXT, |note| value(note.get().r#ref())),
        Property("issuerCnpj", TEXT, |note| value(note.get().issuer_cnpj())),
        Property("environment", TEXT, |note| value(note.get().environment())),
        Property("series", INTEGER, |note| value(note.get().series())),
        Property("number", INTEGER, |note| value(note.get().number())),
        Property("accessKey", TEXT, |note| value(note.get().access_key())),
        Property("protocol", TEXT, |note| value(note.get().protocol())),
        Property("authorizedAt", TIME.or_null(), |note| time(note.get().authorized_at())),
        Property("status", TEXT, |note| value(note.get().status())),
        Property("message", TEXT, |note| value(note.get().message())),
        Property("sefazCode", TEXT, |note| value(note.get().sefaz_code())),
        Property("sefazMessage", TEXT, |note| value(note.get().sefaz_message())),
        Property("total", TEXT, |note| value(note.get().total())),
        Property("xmlUrl", TEXT, |note| value(note.get().xml_url())),
        Property("danfeUrl", TEXT, |note| value(note.get().danfe_url())),
        Property("events", Type::ARRAY.or_null(), |note| {
            bridge::events_json(note.get()).map_or_else(Zval::null, |json| json_decode(&json))
        }),
    ];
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
