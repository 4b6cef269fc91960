//! What makes two events the same event, and two notes the same note.
//!
//! Keys are digests, so any id, however long or odd, is 32 plain bytes that every database
//! compares exactly. They are stored, so their recipe can never change.

use sha2::{Digest, Sha256};

use crate::{Error, Event, Result};

pub(crate) type Key = [u8; 32];

pub(crate) const DEFAULT_NAMESPACE: &str = "default";

/// Fits an index in every database, at four bytes a character.
const MAX_NAME: usize = 100;

pub(crate) fn of_event(namespace: &str, event: &Event) -> Key {
    digest("event", namespace, event, &[event.id()])
}

/// `None` for an event that does not say which note it is about.
#[cfg(feature = "_store")]
pub(crate) fn of_note(namespace: &str, event: &Event) -> Option<Key> {
    let note = event.note()?;
    let identity: &[&str] = match event.provider() {
        crate::Provider::EmissorNfe => &[
            note.environment().unwrap_or_default(),
            event.issuer_cnpj().unwrap_or_default(),
            event.r#ref().filter(|reference| !reference.is_empty())?,
        ],
        crate::Provider::Emitza => &[note.id().filter(|id| !id.is_empty())?],
    };
    Some(digest("note", namespace, event, identity))
}

/// Each part comes after its length, so that no two lists of parts give the same bytes.
fn digest(what: &str, namespace: &str, event: &Event, identity: &[&str]) -> Key {
    let scope = [what, namespace, event.provider().as_str(), event.account().unwrap_or_default()];
    let mut hash = Sha256::new();
    for part in scope.iter().chain(identity) {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    hash.finalize().into()
}

/// Checks a namespace or a scope, which are stored as text, and trims it.
pub(crate) fn name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let name = name.trim();
    if (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
        return Ok(name);
    }
    Err(Error::config(format!(
        "{what} must be 1 to 100 characters, none of them a control character"
    )))
}
