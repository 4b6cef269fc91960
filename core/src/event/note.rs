//! The invoice that an event is about.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use jiff::Timestamp;
use serde_json::Value;

use super::fields::{Field, Fields, Span};
use super::{json, money};
use crate::provider::NoteField;

/// An NF-e or NFS-e as its event describes it. A field that the provider does not send is `None`.
///
/// Codes and identifiers are the text that came, unchecked. A CNPJ or an access key that came as a
/// number is `None`, since it may have lost digits.
#[derive(Clone, Copy)]
pub struct Note<'a> {
    body: &'a str,
    fields: &'a NoteFields,
}

impl<'a> Note<'a> {
    /// emitza's id for the note.
    pub fn id(self) -> Option<&'a str> {
        self.field(NoteField::Id).code()
    }

    /// emitza's id for the issuing company.
    pub fn company_id(self) -> Option<&'a str> {
        self.field(NoteField::CompanyId).code()
    }

    /// Your own reference for the note.
    pub fn r#ref(self) -> Option<&'a str> {
        self.field(NoteField::Ref).code()
    }

    /// The issuing company.
    pub fn issuer_cnpj(self) -> Option<&'a str> {
        self.field(NoteField::IssuerCnpj).string()
    }

    /// `production`, `homologation`, or the text that came.
    pub fn environment(self) -> Option<&'a str> {
        let text = self.field(NoteField::Environment).string()?;
        Some(canonical_environment(text).unwrap_or(text))
    }

    /// The series.
    pub fn series(self) -> Option<u64> {
        self.field(NoteField::Series).integer()
    }

    /// The number within the series.
    pub fn number(self) -> Option<u64> {
        self.field(NoteField::Number).integer()
    }

    /// The access key. [`AccessKey::parse`](crate::AccessKey::parse) checks and splits it.
    pub fn access_key(self) -> Option<&'a str> {
        self.field(NoteField::AccessKey).string()
    }

    /// The tax authority's protocol number.
    pub fn protocol(self) -> Option<&'a str> {
        self.field(NoteField::Protocol).code()
    }

    /// When the note was authorized.
    pub fn authorized_at(self) -> Option<Timestamp> {
        self.field(NoteField::AuthorizedAt).time()
    }

    /// The provider's own word for the note's state.
    pub fn status(self) -> Option<&'a str> {
        self.field(NoteField::Status).string()
    }

    /// The provider's own message.
    pub fn message(self) -> Option<&'a str> {
        self.field(NoteField::Message).string()
    }

    /// SEFAZ's status code (cStat).
    pub fn sefaz_code(self) -> Option<&'a str> {
        self.field(NoteField::SefazCode).code()
    }

    /// SEFAZ's message, which gives the reason for a rejection.
    pub fn sefaz_message(self) -> Option<&'a str> {
        self.field(NoteField::SefazMessage).string()
    }

    /// The exact total, as a decimal with at least two places, such as `115.50`.
    pub fn total(self) -> Option<&'a str> {
        let exact = || money::exact(self.field(NoteField::Total).number());
        self.fields.total.get_or_init(exact).as_deref()
    }

    /// Where the provider serves the note's XML.
    pub fn xml_url(self) -> Option<&'a str> {
        self.field(NoteField::XmlUrl).string()
    }

    /// Where the provider serves the printable DANFE.
    pub fn danfe_url(self) -> Option<&'a str> {
        self.field(NoteField::DanfeUrl).string()
    }

    /// The note's corrections and cancellations, whose shape the provider does not document.
    pub fn events(self) -> Option<Vec<Value>> {
        match json::to_value(&self.events_json()?) {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    pub(crate) fn events_json(self) -> Option<Cow<'a, str>> {
        let events = self.field(NoteField::Events).raw;
        events.starts_with('[').then(|| json::well_formed(events))
    }

    pub(super) fn new(body: &'a str, fields: &'a NoteFields) -> Self {
        Self { body, fields }
    }

    pub(super) fn field(self, field: NoteField) -> Field<'a, { NoteField::COUNT }> {
        self.fields.all.get(self.body, field as usize)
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

/// The shared name for a spelling of an environment, whatever its letter case, accents and spaces.
pub(crate) fn canonical_environment(text: &str) -> Option<&'static str> {
    let letters = text.chars().flat_map(char::to_lowercase).filter_map(|letter| match letter {
        'ç' => Some('c'),
        'ã' => Some('a'),
        // Spaces, and accents that came as characters of their own.
        _ if !letter.is_alphanumeric() => None,
        _ => Some(letter),
    });
    let names = [
        ("producao", "production"),
        ("production", "production"),
        ("homologacao", "homologation"),
        ("homologation", "homologation"),
    ];
    let (_, name) = names.iter().find(|(spelling, _)| letters.clone().eq(spelling.chars()))?;
    Some(name)
}

pub(super) struct NoteFields {
    all: Fields<{ NoteField::COUNT }>,
    total: OnceLock<Option<String>>,
}

impl NoteFields {
    pub fn new(spans: [Span; NoteField::COUNT]) -> Self {
        Self { all: Fields::new(spans), total: OnceLock::new() }
    }
}
