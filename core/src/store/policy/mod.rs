//! Every rule of leases, order, retention and back-off, as a pure function of what is stored.

mod arrivals;
mod leases;
#[cfg(test)]
mod model;
mod operator;
mod states;

use std::sync::Arc;

use super::EntryState;
use super::record::{Ending, NoteRecord, Record, Snapshot};
use crate::Event;
use crate::event::key;

/// Durations are in milliseconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub lease: i64,
    pub retention: i64,
    pub max_attempts: i64,
    /// `None` leaves it to the provider.
    pub once_per_state: Option<bool>,
}

#[derive(Debug, Clone)]
pub(super) enum Operation {
    /// A delivery arrives, to be handled now.
    Claim,
    /// A delivery arrives that nobody will handle.
    Observe,
    /// The same, for one that must not change what is known of its note.
    Ignore,
    /// A delivery arrives, to be handled later.
    Put,
    /// A worker asks for a stored event.
    Take,
    /// A worker finds that a stored event cannot be read.
    Bury(Arc<str>),
    Renew,
    /// The holder is through, and leaves the record done or unmatched.
    Finish(EntryState),
    /// The holder gives the event up, perhaps with an error, and anyone may claim it at once.
    Release(Ending, Option<Arc<str>>),
    Fail(Arc<str>),
    /// The holder wants the event again in this many milliseconds, and spends no attempt.
    PutOff(i64),
    Replay,
    Remove,
    /// Replaces the record with the request's blank event, which is done.
    Erase,
}

#[derive(Debug, Clone)]
pub(super) struct Request {
    pub operation: Operation,
    pub namespace: Arc<str>,
    pub limits: Limits,
    pub event: Event,
    pub key: Vec<u8>,
    pub note_key: Option<Vec<u8>>,
    /// The key of [`Snapshot::reached`], for an event that changes its note's state.
    pub state_key: Option<Vec<u8>>,
    /// The fencing token of the claim that this request makes or holds.
    pub token: i64,
    /// What is probably stored. A right guess saves a remote store a round trip.
    #[cfg_attr(not(any(feature = "postgres", feature = "redis")), expect(dead_code))]
    pub guess: Snapshot,
}

impl Request {
    pub fn new(
        operation: Operation,
        namespace: &Arc<str>,
        limits: Limits,
        event: Event,
        token: i64,
    ) -> Self {
        let owner = (&**namespace, event.account().unwrap_or_default());
        let stored = event.stored().filter(|it| (&*it.namespace, &*it.account) == owner);
        let (key, note_key) = match stored {
            Some(stored) => (stored.key.clone(), stored.note_key.clone()),
            None => (
                key::of_event(namespace, &event).into(),
                key::of_note(namespace, &event).map(Vec::from),
            ),
        };
        let (namespace, guess) = (Arc::clone(namespace), Snapshot::default());
        let state_key = note_key.as_ref().and_then(|it| key::of_state(it, &event));
        Self { operation, namespace, limits, event, key, note_key, state_key, token, guess }
    }

    /// What the event waits under in the queue: its note, or else itself.
    pub fn queue_key(&self) -> &[u8] {
        self.note_key.as_ref().unwrap_or(&self.key)
    }

    /// What puts the event ahead of others of its note. A query's keeps its place in the order of
    /// arrival, because its version depends on the events before it.
    #[allow(dead_code, reason = "Redis keeps no queue")]
    pub fn queue_version(&self) -> Option<i64> {
        self.event.version().filter(|_| !self.event.is_query())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// What was asked is done: the claim is acquired, the body queued, and so on.
    Granted,
    /// Someone else holds the event or its note.
    Busy,
    /// There is nothing to do: the event is done or in the inbox, or the claim is lost.
    Refused,
    /// The event was out of attempts or unreadable, and is now dead.
    Buried,
    /// Another event had brought the note to this stored event's state, so it is now done.
    Skipped,
}

/// The verdict, and what the store must hold afterwards.
#[derive(Debug, Clone)]
pub(super) struct Decision {
    pub verdict: Verdict,
    pub after: Snapshot,
    /// The record is written anew from the request's event, with its body if it `has_body`.
    #[allow(dead_code, reason = "Redis keeps no body, so it never asks")]
    pub replace: bool,
    /// Replaces the last error.
    pub error: Option<Arc<str>>,
}

pub(super) fn decide(request: &Request, before: Snapshot, now: i64) -> Decision {
    let Snapshot { record, note, reached } = before;
    let mut draft = Draft { request, now, record, note, reached, replace: false, error: None };
    let verdict = match &request.operation {
        Operation::Claim => draft.claim(),
        Operation::Observe => draft.observe(),
        Operation::Ignore => draft.ignore(),
        Operation::Put => draft.put(),
        Operation::Take => draft.take(),
        Operation::Bury(error) => draft.bury(error),
        Operation::Renew => draft.renew(),
        Operation::Finish(state) => draft.finish(*state),
        Operation::Release(ending, error) => draft.release(*ending, error.as_ref()),
        Operation::Fail(error) => draft.fail(error),
        Operation::PutOff(delay) => draft.put_off(*delay),
        Operation::Replay => draft.replay(),
        Operation::Remove => draft.remove(),
        Operation::Erase => draft.erase(),
    };
    let Draft { record, note, reached, replace, error, .. } = draft;
    Decision { verdict, after: Snapshot { record, note, reached }, replace, error }
}

struct Draft<'a> {
    request: &'a Request,
    now: i64,
    record: Option<Record>,
    note: Option<NoteRecord>,
    reached: Option<NoteRecord>,
    replace: bool,
    error: Option<Arc<str>>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::EntryState::{Dead, Done};
    use crate::{Provider, StoreOptions, Timestamp};

    fn request(operation: Operation, token: i64) -> Request {
        let body = br#"{"id":"e","event":"nfe.authorized","data":{"id":"n"}}"#;
        let event = Event::parse(Provider::Emitza, body, Timestamp::UNIX_EPOCH).unwrap();
        let (_, limits) = StoreOptions::default().checked().unwrap();
        Request::new(operation, &"default".into(), limits, event, token)
    }

    #[test]
    fn failures_back_off_from_seconds_to_hours_and_end_dead_within_a_day() {
        let mut stored = decide(&request(Operation::Put, 0), Snapshot::default(), 0).after;
        let (mut now, mut attempts_at) = (0, Vec::new());
        while stored.record.unwrap().state != Dead {
            assert_eq!(
                decide(&request(Operation::Take, 1), stored, now - 1).verdict,
                Verdict::Busy
            );
            stored = decide(&request(Operation::Take, 1), stored, now).after;
            stored = decide(&request(Operation::Fail("no".into()), 1), stored, now).after;
            attempts_at.push(now / 1000);
            now = stored.record.unwrap().due_at;
        }
        assert_eq!(attempts_at, [0, 10, 40, 130, 400, 1_210, 3_640, 10_930, 32_800, 76_000]);
    }

    #[test]
    fn an_event_that_is_put_off_spends_no_attempt_and_is_dead_after_a_day() {
        let mut stored = decide(&request(Operation::Put, 0), Snapshot::default(), 0).after;
        // The day counts from the first time that it is put off, however long it waited before.
        let (mut now, mut hours) = (100 * 3_600_000, Vec::new());
        while stored.record.unwrap().state != Dead {
            stored = decide(&request(Operation::Take, 1), stored, now).after;
            assert_eq!(stored.record.unwrap().attempts, 1);
            stored = decide(&request(Operation::PutOff(10 * 3_600_000), 1), stored, now).after;
            hours.push(now / 3_600_000);
            now = stored.record.unwrap().due_at;
        }
        assert_eq!(hours, [100, 110, 120, 124]);
    }

    #[test]
    fn a_request_repeated_after_a_lost_reply_changes_nothing_more() {
        let mut stored = Snapshot::default();
        for operation in [Operation::Claim, Operation::Finish(Done)] {
            let request = request(operation, 1);
            stored = decide(&request, stored, 0).after;
            let repeat = decide(&request, stored, 0);
            assert_eq!((repeat.verdict, repeat.after), (Verdict::Granted, stored));
        }
    }
}
