//! What makes two events the same event, and two notes the same note.
//!
//! A provider works each out once, and the event then owns it.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::Json;
use crate::{Document, Kind};

/// Which event this is, and what it reports.
pub(crate) struct Identity {
    pub id: EventId,
    pub r#type: String,
    pub kind: Kind,
    pub document: Option<Document>,
    /// The user's own reference, by which an inbox is searched.
    pub r#ref: Option<String>,
}

/// An event's id.
pub(crate) struct EventId {
    text: String,
    /// Kept only when `text` may have U+FFFD in place of a lone surrogate.
    exact: Option<Vec<u8>>,
    /// Whether it is a digest of the body, because the provider sent no id.
    #[cfg_attr(not(feature = "_store"), expect(dead_code))]
    pub is_derived: bool,
}

impl EventId {
    /// Reads an id that is a string, and not an empty one.
    pub fn read(value: Json<'_>) -> Option<Self> {
        let text = value.string().filter(|text| !text.is_empty())?;
        let had_escapes = matches!(text, Cow::Owned(_));
        let exact = if had_escapes { value.exact_string().map(Cow::into_owned) } else { None };
        Some(Self { text: text.into_owned(), exact, is_derived: false })
    }

    /// The SHA-256 of the body's JSON, in hex. Ids are stored, so this can never change.
    pub fn derived(body: Json<'_>) -> Self {
        let mut digits = [0; 64];
        hex::encode_to_slice(Sha256::digest(body.raw()), &mut digits).expect("32 bytes fit");
        Self { text: String::from_utf8_lossy(&digits).into(), exact: None, is_derived: true }
    }

    pub fn read_or_derive(body: Json<'_>, key: &str) -> Self {
        Self::read(body.get(key)).unwrap_or_else(|| Self::derived(body))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Bytes that differ whenever two ids do.
    pub fn as_bytes(&self) -> &[u8] {
        self.exact.as_deref().unwrap_or(self.text.as_bytes())
    }
}

impl From<String> for EventId {
    fn from(text: String) -> Self {
        Self { text, exact: None, is_derived: false }
    }
}

/// The fields that tell a provider's notes apart.
pub(crate) struct NoteIdentity {
    /// The values, as they go into the note's key. `None` if they name no note.
    pub(super) parts: Option<Vec<u8>>,
    /// The provider's name for the first field that was absent or empty.
    pub(super) missing: Option<&'static str>,
}

impl NoteIdentity {
    /// Takes each field's name and value. Without the last, the event names no note. Any other
    /// that is absent counts as empty.
    ///
    /// These values go into stored keys, so a released provider's list can never change.
    pub fn new(fields: &[(&'static str, Option<Cow<'_, [u8]>>)]) -> Self {
        let fields = fields.iter().map(|(name, value)| (*name, value.as_deref().unwrap_or(b"")));
        let missing = fields.clone().find(|(_, value)| value.is_empty()).map(|(name, _)| name);
        if fields.clone().next_back().is_none_or(|(_, value)| value.is_empty()) {
            return Self { parts: None, missing };
        }
        let mut parts = Vec::new();
        for (_, value) in fields {
            write_part(value, |bytes| parts.extend_from_slice(bytes));
        }
        Self { parts: Some(parts), missing }
    }
}

/// Writes a part of a key after its length, so that no two lists of parts give the same bytes.
pub(super) fn write_part(part: &[u8], mut write: impl FnMut(&[u8])) {
    write(&(part.len() as u64).to_be_bytes());
    write(part);
}
