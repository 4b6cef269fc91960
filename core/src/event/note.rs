//! The invoice that an event is about, and the one table of its fields.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use super::{Decoded, Json, json, money};
use crate::{Document, Kind, clock};

/// The largest integer that JavaScript holds exactly.
const MAX_INTEGER: u64 = (1 << 53) - 1;

/// An invoice as its event describes it. A field that the provider does not send is `None`.
///
/// Codes and identifiers are the text that came, unchecked. An access key that came as a number is
/// `None`, since it may have lost digits.
#[derive(Clone, Copy)]
pub struct Note<'a>(pub(super) &'a Decoded);

/// What a provider reads a note's field from.
#[derive(Clone, Copy)]
pub(crate) struct NoteSource<'a> {
    pub body: Json<'a>,
    /// The event's `data`.
    pub data: Json<'a>,
    pub kind: Kind,
    pub document: Option<Document>,
}

/// Turns the table below into [`NoteField`], [`NOTE_FIELDS`] and the methods of [`Note`].
macro_rules! note_fields {
    ($(#[doc = $doc:literal] $field:ident: $type:ident, $method:ident, $camel_name:literal;)*) => {
        /// A field of a note.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum NoteField {
            $(#[doc = $doc] $field,)*
        }

        /// Every field of a note. Each binding builds its `Note` from this.
        pub const NOTE_FIELDS: &[FieldSpec] = &[$(FieldSpec {
            field: NoteField::$field,
            r#type: FieldType::$type,
            method: stringify!($method),
            camel_name: $camel_name,
            doc: $doc.trim_ascii(),
        },)*];

        impl<'a> Note<'a> {
            $(#[doc = $doc]
            pub fn $method(self) -> Option<rust_type!($type)> {
                let FieldValue::$type(value) = NOTE_FIELDS[NoteField::$field as usize].read(self)?
                else {
                    unreachable!("a field is read as its own type")
                };
                Some(value.into())
            })*
        }
    };
}

macro_rules! rust_type {
    (Integer) => { u64 };
    (Time) => { Timestamp };
    (List) => { Vec<Value> };
    ($text_or_money:ident) => { &'a str };
}

// Each row gives a field's type, its name in Rust and Python, and its name in Node and PHP.
note_fields! {
    /// The provider's id for the note.
    Id: Text, id, "id";
    /// The provider's id for the issuing company.
    CompanyId: Text, company_id, "companyId";
    /// Your own reference for the note.
    Ref: Text, r#ref, "ref";
    /// The issuing company.
    IssuerCnpj: Text, issuer_cnpj, "issuerCnpj";
    /// `production`, `homologation`, or the text that came.
    Environment: Text, environment, "environment";
    /// The series.
    Series: Integer, series, "series";
    /// The number within the series.
    Number: Integer, number, "number";
    /// The access key, with no prefix and unchecked. `AccessKey` checks and splits it.
    AccessKey: Text, access_key, "accessKey";
    /// The tax authority's protocol number.
    Protocol: Text, protocol, "protocol";
    /// When the note was authorized.
    AuthorizedAt: Time, authorized_at, "authorizedAt";
    /// The provider's own word for the note's state.
    Status: Text, status, "status";
    /// The provider's own message.
    Message: Text, message, "message";
    /// SEFAZ's status code (cStat).
    SefazCode: Text, sefaz_code, "sefazCode";
    /// SEFAZ's message, which gives the reason for a rejection.
    SefazMessage: Text, sefaz_message, "sefazMessage";
    /// The provider's words for a rejection, a denial, a failure or a refusal.
    Reason: Text, reason, "reason";
    /// The exact total, as a decimal with at least two places, such as `115.50`.
    Total: Money, total, "total";
    /// Where the provider serves the note's XML.
    XmlUrl: Text, xml_url, "xmlUrl";
    /// Where the provider serves the printable DANFE.
    DanfeUrl: Text, danfe_url, "danfeUrl";
    /// The note's corrections and cancellations, whose shape the provider does not document.
    Events: List, events, "events";
}

/// A row of the table of fields.
#[derive(Debug, Clone, Copy)]
pub struct FieldSpec {
    field: NoteField,
    /// The Rust method's name, which starts with `r#` if it is a keyword.
    method: &'static str,
    /// The field's type.
    pub r#type: FieldType,
    /// Its name in Node and PHP.
    pub camel_name: &'static str,
    /// What it holds.
    pub doc: &'static str,
}

/// The types that a note's field can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "`FieldValue` describes them")]
pub enum FieldType {
    Text,
    Integer,
    Time,
    Money,
    List,
}

/// A field's value.
#[derive(Debug, Clone, Copy)]
pub enum FieldValue<'a> {
    /// Any text.
    Text(&'a str),
    /// From 0 to 2^53 − 1.
    Integer(u64),
    /// To the millisecond, from 1970 on.
    Time(Timestamp),
    /// An exact decimal with at least two places.
    Money(&'a str),
    /// A list of any JSON values.
    List(JsonList<'a>),
}

/// The JSON text of an array, which a binding gives to its language's own parser.
#[derive(Debug, Clone, Copy)]
pub struct JsonList<'a>(pub &'a str);

impl From<JsonList<'_>> for Vec<Value> {
    fn from(JsonList(text): JsonList<'_>) -> Self {
        match json::to_value(text) {
            Value::Array(items) => items,
            _ => Self::new(),
        }
    }
}

impl FieldSpec {
    /// The field's name in Python, and in an event's plain JSON form.
    pub fn name(&self) -> &'static str {
        self.method.trim_start_matches("r#")
    }

    /// Asks the provider for the field's text, and reads that as the field's type.
    pub fn read<'a>(&self, Note(event): Note<'a>) -> Option<FieldValue<'a>> {
        let (kind, document) = (event.identity.kind, event.identity.document);
        if self.field == NoteField::Reason && !kind.has_reason() {
            return None;
        }
        let source = NoteSource { body: event.body.root(), data: event.data(), kind, document };
        let text = event.decoder().note_field(source, self.field)?;
        let keep = |text| event.keep(self.field as usize, text);
        Some(match self.r#type {
            FieldType::Text if self.field == NoteField::Environment => {
                FieldValue::Text(canonical_environment(&text).unwrap_or_else(|| keep(text)))
            }
            FieldType::Text if self.field == NoteField::AccessKey => {
                FieldValue::Text(without_prefix(keep(text)))
            }
            FieldType::Text => FieldValue::Text(keep(text)),
            FieldType::Integer => FieldValue::Integer(integer(&text)?),
            FieldType::Time => FieldValue::Time(clock::parse(&text)?),
            FieldType::Money => FieldValue::Money(keep(Cow::Owned(money::exact(&text)?))),
            FieldType::List => FieldValue::List(JsonList(keep(text))),
        })
    }
}

/// An XML's `Id` is the key after `NFe` or `NFS`, and some providers pass that on.
fn without_prefix(key: &str) -> &str {
    match key.split_at_checked(3) {
        Some(("NFe" | "NFS", rest)) if matches!(rest.len(), 44 | 50) => rest,
        _ => key,
    }
}

fn integer(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&value| json::is_digits(text) && value <= MAX_INTEGER)
}

impl fmt::Debug for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Note")
            .field("ref", &self.r#ref())
            .field("environment", &self.environment())
            .field("series", &self.series())
            .field("number", &self.number())
            .field("access_key", &self.access_key())
            .field("total", &self.total())
            .finish_non_exhaustive()
    }
}

/// The shared name for a spelling of an environment, whatever its letter case, accents and spaces.
pub(crate) fn canonical_environment(text: &str) -> Option<&'static str> {
    let known = |letters: &str| match letters {
        "producao" | "production" => Some("production"),
        "homologacao" | "homologation" => Some("homologation"),
        _ => None,
    };
    known(text).or_else(|| {
        // An accent that came as a character of its own goes with the spaces.
        let letters = text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        known(&letters.replace('ç', "c").replace('ã', "a"))
    })
}
