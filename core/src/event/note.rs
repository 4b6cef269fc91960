//! The invoice that an event is about.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use super::field::{self, Span, Text};
use super::scan::RawNote;
use super::{json, money};
use crate::provider::NoteField;

/// An NF-e or NFS-e as its event describes it. A field that the provider does not send is `None`.
///
/// Codes and identifiers are the text that came, unchecked.
#[derive(Clone, Copy)]
pub struct Note<'a> {
    body: &'a str,
    fields: &'a NoteFields,
}

impl<'a> Note<'a> {
    /// emitza's id for the note.
    pub fn id(self) -> Option<&'a str> {
        self.text(&self.fields.id)
    }

    /// emitza's id for the issuing company.
    pub fn company_id(self) -> Option<&'a str> {
        self.text(&self.fields.company_id)
    }

    /// Your own reference for the note.
    pub fn r#ref(self) -> Option<&'a str> {
        self.text(&self.fields.reference)
    }

    /// The issuing company.
    pub fn issuer_cnpj(self) -> Option<&'a str> {
        self.text(&self.fields.issuer_cnpj)
    }

    /// `production`, `homologation`, or the text that came.
    pub fn environment(self) -> Option<&'a str> {
        let text = self.text(&self.fields.environment)?;
        Some(canonical_environment(text).unwrap_or(text))
    }

    /// The series.
    pub fn series(self) -> Option<u64> {
        self.fields.series
    }

    /// The number within the series.
    pub fn number(self) -> Option<u64> {
        self.fields.number
    }

    /// The access key. [`AccessKey::parse`](crate::AccessKey::parse) checks and splits it.
    pub fn access_key(self) -> Option<&'a str> {
        self.text(&self.fields.access_key)
    }

    /// The tax authority's protocol number.
    pub fn protocol(self) -> Option<&'a str> {
        self.text(&self.fields.protocol)
    }

    /// When the note was authorized.
    pub fn authorized_at(self) -> Option<Timestamp> {
        self.fields.authorized_at
    }

    /// The provider's own word for the note's state.
    pub fn status(self) -> Option<&'a str> {
        self.text(&self.fields.status)
    }

    /// The provider's own message.
    pub fn message(self) -> Option<&'a str> {
        self.text(&self.fields.message)
    }

    /// SEFAZ's status code (cStat).
    pub fn sefaz_code(self) -> Option<&'a str> {
        self.text(&self.fields.sefaz_code)
    }

    /// SEFAZ's message, which gives the reason for a rejection.
    pub fn sefaz_message(self) -> Option<&'a str> {
        self.text(&self.fields.sefaz_message)
    }

    /// The exact total, as a decimal with at least two places, such as `115.50`.
    pub fn total(self) -> Option<&'a str> {
        self.fields.total.as_deref()
    }

    /// Where the provider serves the note's XML.
    pub fn xml_url(self) -> Option<&'a str> {
        self.text(&self.fields.xml_url)
    }

    /// Where the provider serves the printable DANFE.
    pub fn danfe_url(self) -> Option<&'a str> {
        self.text(&self.fields.danfe_url)
    }

    /// The note's corrections and cancellations, whose shape the provider does not document.
    pub fn events(self) -> Option<Vec<Value>> {
        match json::to_value(&self.events_json()?) {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    pub(crate) fn events_json(self) -> Option<Cow<'a, str>> {
        Some(json::well_formed(self.fields.events?.get(self.body)))
    }

    pub(super) fn new(body: &'a str, fields: &'a NoteFields) -> Self {
        Self { body, fields }
    }

    fn text(self, text: &'a Option<Text>) -> Option<&'a str> {
        Some(text.as_ref()?.get(self.body))
    }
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

/// The shared name for either provider's spelling of an environment.
pub(crate) fn canonical_environment(text: &str) -> Option<&'static str> {
    match text {
        "homologacao" | "homologation" => Some("homologation"),
        "producao" | "production" => Some("production"),
        _ => None,
    }
}

pub(super) struct NoteFields {
    id: Option<Text>,
    company_id: Option<Text>,
    reference: Option<Text>,
    issuer_cnpj: Option<Text>,
    environment: Option<Text>,
    series: Option<u64>,
    number: Option<u64>,
    access_key: Option<Text>,
    protocol: Option<Text>,
    authorized_at: Option<Timestamp>,
    status: Option<Text>,
    message: Option<Text>,
    sefaz_code: Option<Text>,
    sefaz_message: Option<Text>,
    total: Option<String>,
    xml_url: Option<Text>,
    danfe_url: Option<Text>,
    events: Option<Span>,
}

impl NoteFields {
    pub fn read(body: &str, note: &RawNote<'_>) -> Self {
        let raw = |field: NoteField| note[field as usize];
        let string = |field| Text::string(body, raw(field));
        let code = |field| Text::code(body, raw(field));
        Self {
            id: code(NoteField::Id),
            company_id: code(NoteField::CompanyId),
            reference: code(NoteField::Ref),
            // As a number, a CNPJ or a key would have lost its leading zeros or its last digits.
            issuer_cnpj: string(NoteField::IssuerCnpj),
            access_key: string(NoteField::AccessKey),
            environment: string(NoteField::Environment),
            series: field::integer(raw(NoteField::Series)),
            number: field::integer(raw(NoteField::Number)),
            protocol: code(NoteField::Protocol),
            authorized_at: field::time(raw(NoteField::AuthorizedAt)),
            status: string(NoteField::Status),
            message: string(NoteField::Message),
            sefaz_code: code(NoteField::SefazCode),
            sefaz_message: string(NoteField::SefazMessage),
            total: field::number(raw(NoteField::Total)).and_then(|number| money::exact(&number)),
            xml_url: string(NoteField::XmlUrl),
            danfe_url: string(NoteField::DanfeUrl),
            events: raw(NoteField::Events)
                .filter(|events| events.starts_with('['))
                .map(|events| Span::of(body, events)),
        }
    }
}
