//! The keys under which stores keep events and notes.
//!
//! Keys are digests, so any id, however long or odd, is 32 plain bytes that every database
//! compares exactly. They are stored, so their recipe can never change.

use sha2::{Digest, Sha256};

use super::identity::write_part;
use crate::{Error, Event, Result};

pub(crate) type Key = [u8; 32];

pub(crate) const DEFAULT_NAMESPACE: &str = "default";

/// Fits an index in every database, at four bytes a character.
const MAX_NAME: usize = 100;

pub(crate) fn of_event(namespace: &str, event: &Event) -> Key {
    let mut hash = scoped("event", namespace, event);
    write_part(event.identity().id.as_bytes(), |bytes| hash.update(bytes));
    hash.finalize().into()
}

/// `None` for an event that does not say which note it is about.
pub(crate) fn of_note(namespace: &str, event: &Event) -> Option<Key> {
    let parts = event.note_identity()?.parts.as_ref()?;
    Some(scoped("note", namespace, event).chain_update(parts).finalize().into())
}

/// The key under which a store records how far a note has got with the event's state. It starts
/// with the note's key, so that a query can find all of a note's states.
#[cfg(feature = "_store")]
pub(crate) fn of_state(note_key: &[u8], event: &Event) -> Option<Vec<u8>> {
    let kind = event.kind();
    kind.rank().map(|_| [note_key, kind.as_str().as_bytes()].concat())
}

/// The key under which `first_time` records a note and kind. It is as long as an event's key, since
/// they share a column.
pub(crate) fn of_note_and_kind(namespace: &str, event: &Event) -> Option<Key> {
    let mut hash = scoped("state", namespace, event);
    for part in [&of_note(namespace, event)?, event.kind().as_str().as_bytes()] {
        write_part(part, |bytes| hash.update(bytes));
    }
    Some(hash.finalize().into())
}

fn scoped(what: &str, namespace: &str, event: &Event) -> Sha256 {
    let mut hash = Sha256::new();
    for part in [what, namespace, event.provider().as_str(), event.account().unwrap_or_default()] {
        write_part(part.as_bytes(), |bytes| hash.update(bytes));
    }
    hash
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

#[cfg(all(test, feature = "_store"))]
mod tests {
    use super::*;
    use crate::first_time::parameters;
    use crate::{Per, Provider, Timestamp};

    fn event(id: &str, environment: &str) -> Event {
        let data = format!(r#"{{"ambiente":"{environment}","cnpj_emitente":"1","ref":7}}"#);
        let body = format!(r#"{{"id":"{id}","evento":"nfe.autorizada","dados":{data}}}"#);
        Event::parse(Provider::EmissorNfe, body.as_bytes(), Timestamp::UNIX_EPOCH).unwrap()
    }

    /// The recipe of version 0.1.0, written out again.
    fn released(parts: &[&str]) -> Key {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        hash.finalize().into()
    }

    #[test]
    fn a_note_keeps_its_released_key_however_its_environment_is_spelled() {
        for (sent, stored) in [
            ("homologacao", "homologation"),
            ("producao", "production"),
            ("HOMOLOGACAO", "HOMOLOGACAO"),
            (r"Produ\u00e7\u00e3o", "Produção"),
        ] {
            let expected = released(&["note", "shop", "emissornfe", "", stored, "1", "7"]);
            assert_eq!(of_note("shop", &event("e", sent)), Some(expected), "{sent}");
        }
    }

    #[test]
    fn first_time_keeps_the_released_key_of_a_state() {
        let event = event("e", "producao");
        let note = released(&["note", "default", "emissornfe", "", "production", "1", "7"]);
        let mut hash = Sha256::new();
        for part in [&b"state"[..], b"default", b"emissornfe", b"", &note, b"authorized"] {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        let [key, _] = parameters(&event, "invoice", Per::State).unwrap();
        assert_eq!(key, hex::encode(hash.finalize()));
    }

    #[test]
    fn first_time_tells_lone_surrogates_apart_and_keeps_every_other_key() {
        let key_of = |id| {
            let [key, _] = parameters(&event(id, ""), "invoice", Per::Event).unwrap();
            key
        };
        for (sent, id) in [(r"\ufffd", "\u{fffd}"), (r"\ud83d\ude00\ufffd\/", "😀\u{fffd}/")] {
            let expected = released(&["event", "default", "emissornfe", "", id]);
            assert_eq!(key_of(sent), hex::encode(expected));
        }
        assert_ne!(key_of(r"\ud83d"), key_of(r"\ud83e"));
        assert_ne!(key_of(r"\ud83d"), key_of(r"\ufffd"));
    }
}
