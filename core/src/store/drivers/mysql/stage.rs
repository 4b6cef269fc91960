//! The rows that a transaction has read under its locks, and what its requests make of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::store::EntryState::{Held, Waiting};
use crate::store::policy::{Decision, Request, decide};
use crate::store::record::{NoteRecord, Record, Snapshot};
use crate::store::row::checksum;

#[derive(Default)]
pub struct Stage {
    pub now: i64,
    /// New events are in their order of arrival.
    pub events: Vec<StagedEvent>,
    /// As it was read, and as it is now.
    pub notes: BTreeMap<Vec<u8>, (Option<NoteRecord>, NoteRecord)>,
    pub queue: BTreeMap<Vec<u8>, QueueRow>,
}

#[derive(Default)]
pub struct StagedEvent {
    pub key: Vec<u8>,
    pub stored: Option<Stored>,
    pub record: Option<Record>,
    /// The request whose event is to be written in place of what is stored.
    pub replacement: Option<Request>,
    pub error: Option<Arc<str>>,
}

pub struct Stored {
    pub position: i64,
    pub record: Record,
    pub namespace: Vec<u8>,
    pub queue_key: Vec<u8>,
}

/// A note's row in the queue, which may not exist.
pub struct QueueRow {
    pub namespace: Vec<u8>,
    pub provider: Vec<u8>,
    pub account: i64,
    /// Its `ready_at` and `position`.
    pub stored: Option<(i64, i64)>,
    /// The `due_at` and `position` of the note's first queued event that is not on the stage.
    pub rest: Option<(i64, i64)>,
}

impl Stage {
    pub fn apply(&mut self, request: &Request) -> Decision {
        let place = self.events.iter().position(|event| event.key == request.key);
        let place = place.unwrap_or_else(|| {
            self.events.push(StagedEvent { key: request.key.clone(), ..Default::default() });
            self.events.len() - 1
        });
        let event = &mut self.events[place];
        let keys = [&request.note_key, &request.state_key].map(Option::as_ref);
        let [note, reached] = keys.map(|key| self.notes.get(key?).map(|note| note.1));
        let decision = decide(request, Snapshot { record: event.record, note, reached }, self.now);

        if decision.replace {
            (event.replacement, event.error) = (Some(request.clone()), None);
        } else if decision.after.record != event.record && decision.error.is_some() {
            event.error.clone_from(&decision.error);
        }
        event.record = decision.after.record;
        for (key, note) in keys.into_iter().zip([decision.after.note, decision.after.reached]) {
            if let Some((key, note)) = key.zip(note) {
                self.notes.entry(key.clone()).or_insert((None, note)).1 = note;
            }
        }
        if let Some((queue_key, _)) = event.queued() {
            self.queue.entry(queue_key.to_vec()).or_insert_with(|| QueueRow::of(request));
        }
        decision
    }
}

impl StagedEvent {
    /// The row that stays, unless the event is new, replaced or removed.
    pub fn kept(&self) -> Option<&Stored> {
        self.stored.as_ref().filter(|_| self.replacement.is_none() && self.record.is_some())
    }

    /// Its queue key and `due_at`, if it is now waiting or held, with its body.
    pub fn queued(&self) -> Option<(&[u8], i64)> {
        let record = self.record.filter(|it| it.has_body && matches!(it.state, Waiting | Held))?;
        let queue_key = match &self.replacement {
            Some(request) => request.queue_key(),
            None => &self.stored.as_ref()?.queue_key,
        };
        Some((queue_key, record.due_at))
    }
}

impl QueueRow {
    fn of(request: &Request) -> Self {
        let account = request.event.account().unwrap_or_default();
        Self {
            namespace: request.namespace.as_bytes().into(),
            provider: request.event.provider().as_str().into(),
            account: account_digest(account),
            stored: None,
            rest: None,
        }
    }
}

/// An account as the queue holds it. It leaves room for the bit that the circle of accounts adds.
pub fn account_digest(account: &str) -> i64 {
    checksum(account.as_bytes(), &[]) & (i64::MAX >> 1)
}
