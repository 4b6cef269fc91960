//! Each platform's facts, one file a provider. The rest of the crate reads them from here.

mod emissornfe;
mod emitza;

use std::fmt;
use std::str::FromStr;

use crate::{Document, Error, Kind};

/// A platform that sends webhooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// EmissorNFe.
    EmissorNfe,
    /// emitza.
    Emitza,
}

impl Provider {
    pub(crate) const ALL: [Self; 2] = [Self::EmissorNfe, Self::Emitza];

    /// `emissornfe` or `emitza`.
    pub fn as_str(self) -> &'static str {
        self.facts().name
    }

    /// The name of the header that carries the signature.
    pub fn signature_header(self) -> &'static str {
        self.facts().signature_header
    }

    /// The wire name of every event type that the provider documents.
    pub fn event_types(self) -> impl Iterator<Item = &'static str> {
        self.facts().events.iter().map(|&(name, _)| name)
    }

    /// The provider's own spelling of a documented type, which may be typed in any letter case.
    pub(crate) fn event_type(self, typed: &str) -> Option<&'static str> {
        self.event_types().find(|known| known.eq_ignore_ascii_case(typed.trim()))
    }

    pub(crate) fn kind_of(self, event_type: &str) -> Kind {
        lookup(self.facts().events, event_type).unwrap_or(Kind::Unknown)
    }

    /// Goes by the type's prefix, so that a type added later still names its document.
    pub(crate) fn document_of(self, event_type: &str) -> Option<Document> {
        lookup(self.facts().documents, event_type.split_once('.')?.0)
    }

    pub(crate) fn facts(self) -> &'static Facts {
        match self {
            Self::EmissorNfe => &emissornfe::FACTS,
            Self::Emitza => &emitza::FACTS,
        }
    }
}

impl FromStr for Provider {
    type Err = Error;

    /// Reads a provider's name in any letter case.
    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|provider| provider.as_str().eq_ignore_ascii_case(name.trim()))
            // The name is not repeated: with the arguments swapped, it would be the secret.
            .ok_or_else(|| Error::config(r#"provider must be "emissornfe" or "emitza""#))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

pub(crate) struct Facts {
    pub name: &'static str,
    pub signature_header: &'static str,
    pub id_header: &'static str,
    pub type_header: &'static str,
    pub timestamp_header: Option<&'static str>,
    pub user_agent: Option<&'static str>,
    pub events: &'static [(&'static str, Kind)],
    pub documents: &'static [(&'static str, Document)],
    /// The envelope's keys, in the order in which the provider writes them.
    pub envelope: &'static [(&'static str, EnvelopeField)],
    pub note: &'static [(&'static str, NoteField)],
    /// Seconds to wait after each failed attempt.
    pub retry_delays: &'static [u64],
    /// How many endpoints an account may have.
    #[cfg_attr(not(feature = "delivery"), expect(dead_code))]
    pub max_endpoints: usize,
}

impl Facts {
    pub fn envelope_key(&self, field: EnvelopeField) -> Option<&'static str> {
        key_of(self.envelope, field)
    }

    pub fn note_key(&self, field: NoteField) -> Option<&'static str> {
        key_of(self.note, field)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EnvelopeField {
    Id,
    Type,
    CreatedAt,
    IssuerCnpj,
    Ref,
    RelatedEventId,
    Data,
}

impl EnvelopeField {
    pub const COUNT: usize = Self::Data as usize + 1;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NoteField {
    Id,
    CompanyId,
    Ref,
    IssuerCnpj,
    Environment,
    Series,
    Number,
    AccessKey,
    Protocol,
    AuthorizedAt,
    Status,
    Message,
    SefazCode,
    SefazMessage,
    Total,
    XmlUrl,
    DanfeUrl,
    Events,
}

impl NoteField {
    pub const COUNT: usize = Self::Events as usize + 1;
}

pub(crate) fn lookup<T: Copy>(table: &[(&str, T)], key: &str) -> Option<T> {
    let &(_, value) = table.iter().find(|&&(name, _)| name == key)?;
    Some(value)
}

fn key_of<T: PartialEq>(table: &[(&'static str, T)], field: T) -> Option<&'static str> {
    let &(key, _) = table.iter().find(|(_, value)| *value == field)?;
    Some(key)
}
