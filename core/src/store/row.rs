//! The rows that a SQL driver reads, and what they mean. A damaged row never fails a call.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::{Counts, Entry, EntryState};
use crate::event::StoredIdentity;
use crate::{Event, Provider, Timestamp};

/// The columns that hold an event, unchecked.
pub(super) struct EventRow {
    pub key: Vec<u8>,
    pub note_key: Option<Vec<u8>>,
    pub provider: String,
    pub account: Vec<u8>,
    pub id: Vec<u8>,
    pub r#type: Vec<u8>,
    pub r#ref: Option<Vec<u8>>,
    pub signed_at: i64,
    pub body: Vec<u8>,
    /// Schema version 1 wrote none.
    pub checksum: Option<i64>,
    /// The kind, if this is a query's event.
    pub query_kind: Option<String>,
}

/// Most damage to a body leaves valid JSON, such as another total, so only this can find it.
pub(super) fn checksum(account: &[u8], body: &[u8]) -> i64 {
    let digest = Sha256::new().chain_update(account).chain_update(body).finalize();
    i64::from_be_bytes(digest.as_chunks().0[0])
}

impl EventRow {
    /// The event, or a stand-in for it and the reason that it cannot be read.
    pub fn into_event(self, namespace: &str) -> (Event, Option<String>) {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (event, damage) = match self.parse() {
            Ok(event) => (event, None),
            Err(why) => {
                let provider = self.provider.parse().unwrap_or(Provider::ALL[0]);
                let event = Event::unreadable(provider, &text(&self.body), time(self.signed_at));
                (event, Some(format!("the stored event cannot be read: {why}")))
            }
        };
        let identity = StoredIdentity {
            namespace: namespace.to_owned(),
            account: text(&self.account),
            key: self.key,
            note_key: self.note_key,
            id: text(&self.id),
            r#type: text(&self.r#type),
            r#ref: self.r#ref.as_deref().map(text),
            is_damaged: damage.is_some(),
        };
        (event.with_stored(identity), damage)
    }

    fn parse(&self) -> Result<Event, String> {
        let provider = self.provider.parse().map_err(|_| "its provider is unknown")?;
        let signed_at = Timestamp::from_millisecond(self.signed_at).ok();
        let signed_at = signed_at.filter(|_| self.signed_at >= 0).ok_or("its time is invalid")?;
        std::str::from_utf8(&self.account).map_err(|_| "its account is not text")?;
        let event = match &self.query_kind {
            Some(kind) => {
                let r#type = String::from_utf8_lossy(&self.r#type);
                Event::of_known_query(provider, &self.body, kind, &r#type, signed_at)
            }
            None => Event::parse(provider, &self.body, signed_at),
        };
        let event = event.map_err(|it| it.to_string())?;
        let is_intact = match self.checksum {
            Some(stored) => stored == checksum(&self.account, &self.body),
            None => event.r#type().as_bytes() == self.r#type,
        };
        if is_intact { Ok(event) } else { Err("it has changed since it was stored".into()) }
    }
}

/// A listed event. One whose lease has run out has the state of a waiting one.
pub(super) struct EntryRow {
    pub event: EventRow,
    pub state: i64,
    pub attempts: i64,
    pub last_error: Option<String>,
    pub received_at: i64,
    pub due_at: i64,
    pub position: i64,
}

impl EntryRow {
    pub fn into_entry(self, namespace: &str) -> Entry {
        let (event, damage) = self.event.into_event(namespace);
        let state = EntryState::from_number(self.state);
        let is_queued = matches!(state, EntryState::Waiting | EntryState::Held);
        Entry {
            event,
            state,
            attempts: self.attempts as u32,
            last_error: damage.or(self.last_error),
            received_at: time(self.received_at),
            due_at: is_queued.then(|| time(self.due_at)),
            position: self.position,
        }
    }
}

/// A part of one state's count. It may be negative.
pub(super) struct CountRow {
    /// `None` for what sets the due events apart from all that wait.
    pub state: Option<i64>,
    pub total: i64,
    /// In milliseconds, for a part that is about waiting or due events.
    pub oldest_age: Option<i64>,
}

pub(super) fn add_up(rows: &[CountRow]) -> Counts {
    let parts =
        |state| rows.iter().filter(move |it| it.state.map(EntryState::from_number) == state);
    let sum = |state| parts(state).map(|row| row.total).sum::<i64>();
    let total = |state| sum(Some(state)).max(0) as u64;
    let oldest = |state| {
        let age = parts(state).filter_map(|row| row.oldest_age).max();
        age.map(|age| Duration::from_millis(age.max(0) as u64))
    };
    let due = (sum(Some(EntryState::Waiting)) + sum(None)).max(0) as u64;
    Counts {
        waiting: total(EntryState::Waiting),
        held: total(EntryState::Held),
        dead: total(EntryState::Dead),
        done: total(EntryState::Done),
        unmatched: total(EntryState::Unmatched),
        oldest_waiting_age: oldest(Some(EntryState::Waiting)),
        due,
        // An event behind a held one of its note is due, but no worker may take it yet.
        oldest_due_age: (due > 0).then(|| oldest(None).unwrap_or_default()),
    }
}

pub(super) fn time(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds.max(0)).unwrap_or_default()
}
