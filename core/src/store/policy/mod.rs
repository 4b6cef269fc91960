//! Every rule of leases, order, retention and back-off, as a pure function of what is stored.

#[cfg(test)]
mod model;

use std::sync::Arc;

use super::EntryState;
use super::EntryState::{Dead, Done, Held, Waiting};
use super::record::{NoteRecord, Record, Snapshot};
use crate::Event;
use crate::event::{key, same_rank};

/// 10 s, then three times as long after each failure, up to 12 h. Ten attempts span 21 hours.
const FIRST_BACK_OFF: i64 = 10_000;
const MAX_BACK_OFF: i64 = 12 * 3_600_000;

/// A handler may put an event off for this long in all. The least delay stops a busy loop.
const MAX_PUT_OFF: i64 = 24 * 3_600_000;
const MIN_DELAY: i64 = 100;

const WORKER_LOST: &str = "the worker stopped, or the handler ran longer than its lease";
const PUT_OFF_TOO_LONG: &str = "its handler put it off for a day";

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
    /// A delivery arrives, to be handled later.
    Put,
    /// A worker asks for a stored event.
    Take,
    /// A worker finds that a stored event cannot be read.
    Bury(Arc<str>),
    Renew,
    /// The holder is through, and leaves the record done, unmatched or waiting.
    Finish(EntryState),
    Fail(Arc<str>),
    /// The holder wants the event again in this many milliseconds, and spends no attempt.
    PutOff(i64),
    Replay,
    Remove,
}

#[derive(Debug, Clone)]
pub(super) struct Request {
    pub operation: Operation,
    pub namespace: Arc<str>,
    pub limits: Limits,
    pub event: Event,
    pub key: Vec<u8>,
    pub note_key: Option<Vec<u8>>,
    /// The key of [`Snapshot::reached`], for an event of a settled state.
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

    /// Stands for the event in [`Snapshot::reached`].
    fn event_token(&self) -> i64 {
        self.key.first_chunk().map_or(0, |&start| i64::from_be_bytes(start) & i64::MAX)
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

impl Decision {
    pub fn is_stale(&self, event: &Event) -> bool {
        is_below_mark(event, self.after.note)
    }
}

fn is_below_mark(event: &Event, note: Option<NoteRecord>) -> bool {
    event.version().zip(note).is_some_and(|(version, note)| version < note.mark)
}

pub(super) fn decide(request: &Request, before: Snapshot, now: i64) -> Decision {
    let Snapshot { record, note, reached } = before;
    let mut draft = Draft { request, now, record, note, reached, replace: false, error: None };
    let verdict = match &request.operation {
        Operation::Claim => draft.claim(),
        Operation::Observe => draft.observe(),
        Operation::Put => draft.put(),
        Operation::Take => draft.take(),
        Operation::Bury(error) => draft.bury(error),
        Operation::Renew => draft.renew(),
        Operation::Finish(state) => draft.finish(*state),
        Operation::Fail(error) => draft.fail(error),
        Operation::PutOff(delay) => draft.put_off(*delay),
        Operation::Replay => draft.replay(),
        Operation::Remove => draft.remove(),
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

/// Arrivals.
impl Draft<'_> {
    fn claim(&mut self) -> Verdict {
        self.arrive();
        if self.repeats_state() {
            return Verdict::Refused;
        }
        self.raise_mark();
        match self.record {
            // The store repeated this request after its reply was lost.
            Some(record) if record.token == self.request.token => Verdict::Granted,
            Some(record) if record.state == Done && !self.recurs() => Verdict::Refused,
            _ if self.is_held() => Verdict::Busy,
            record => {
                let record = record.unwrap_or_else(|| self.new_record());
                self.hold(record)
            }
        }
    }

    fn observe(&mut self) -> Verdict {
        self.arrive();
        self.raise_mark();
        Verdict::Granted
    }

    fn put(&mut self) -> Verdict {
        self.arrive();
        if self.repeats_state() {
            return Verdict::Refused;
        }
        let record = self.record.unwrap_or_else(|| self.new_record());
        if record.state == Dead || (record.state == Done && self.recurs()) {
            // The new copy replaces the stored one, which may be damaged.
            self.start_again(Record { has_body: true, ..record });
            self.replace = true;
        } else if record.state == Done || record.has_body {
            return Verdict::Refused;
        } else {
            // If it is held, the holder's completion will finish this body too.
            self.record = Some(Record { has_body: true, ..record });
            self.replace = true;
        }
        Verdict::Granted
    }

    /// Whether another event has already brought the note to this state, and once is enough.
    fn repeats_state(&self) -> bool {
        let Request { limits, event, .. } = self.request;
        limits.once_per_state.unwrap_or(event.provider().spec().once_per_state)
            && self.reached.is_some_and(|reached| reached.token != self.request.event_token())
    }

    /// Whether a finished event must run again, since this copy may be a second occurrence.
    fn recurs(&self) -> bool {
        self.request.event.may_recur() && !is_below_mark(&self.request.event, self.note)
    }

    /// Forgets an expired record that is not swept yet, and restarts the retention of a live one.
    fn arrive(&mut self) {
        self.record.take_if(|record| record.is_expired(self.now));
        self.record = self
            .record
            .map(|record| Record { expires_at: self.retained(record.expires_at), ..record });
        [self.note, self.reached] = [self.note, self.reached].map(|note| {
            note.map(|note| NoteRecord { expires_at: self.retained(note.expires_at), ..note })
        });
    }

    /// An expiry at least a whole retention away. It overshoots by a thousandth, so that a burst
    /// of duplicates does not write on every arrival.
    fn retained(&self, expires_at: i64) -> i64 {
        let retention = self.request.limits.retention;
        let needed = self.now + retention;
        if expires_at >= needed { expires_at } else { needed + retention / 1000 }
    }

    fn new_record(&mut self) -> Record {
        self.replace = true;
        let expires_at = self.retained(0);
        Record {
            state: Waiting,
            token: 0,
            attempts: 0,
            due_at: self.now,
            expires_at,
            has_body: false,
            put_off_at: 0,
        }
    }

    fn raise_mark(&mut self) {
        if self.request.note_key.is_some() {
            let note = self.note.unwrap_or_default();
            let mark = note.mark.max(self.request.event.version().unwrap_or(0));
            self.note =
                Some(NoteRecord { mark, expires_at: self.retained(note.expires_at), ..note });
        }
    }
}

/// Claims.
impl Draft<'_> {
    fn take(&mut self) -> Verdict {
        let Some(record) = self.queued_record() else { return Verdict::Refused };
        // The store repeated this request after its reply was lost.
        if record.state == Held && self.own_record().is_some() {
            return self.hold(record);
        }
        if record.due_at > self.now || self.is_held() {
            return Verdict::Busy;
        }
        if self.repeats_state() {
            self.record = Some(Record { state: Done, ..record });
            return Verdict::Skipped;
        }
        if record.state == Held {
            self.error = Some(WORKER_LOST.into());
        }
        if record.attempts >= self.request.limits.max_attempts {
            self.record = Some(Record { state: Dead, ..record });
            return Verdict::Buried;
        }
        self.raise_mark();
        // Counted now, so that an event that kills its worker also runs out of attempts.
        self.hold(Record { attempts: record.attempts + 1, ..record })
    }

    fn bury(&mut self, error: &Arc<str>) -> Verdict {
        let Some(record) = self.queued_record() else { return Verdict::Refused };
        self.record = Some(Record { state: Dead, ..record });
        self.error = Some(Arc::clone(error));
        Verdict::Buried
    }

    fn queued_record(&self) -> Option<Record> {
        self.record.filter(|record| record.has_body && matches!(record.state, Waiting | Held))
    }

    fn renew(&mut self) -> Verdict {
        match self.own_record() {
            Some(record) if record.state == Held => self.hold(record),
            _ => Verdict::Refused,
        }
    }

    fn finish(&mut self, state: EntryState) -> Verdict {
        let now = self.now;
        self.end_claim(state == Done, |record| Record { state, due_at: now, ..record })
    }

    fn fail(&mut self, error: &Arc<str>) -> Verdict {
        if self.record.is_some_and(|record| !record.has_body) {
            return self.finish(Waiting);
        }
        self.error = Some(Arc::clone(error));
        let (now, max_attempts) = (self.now, self.request.limits.max_attempts);
        self.end_claim(false, |record| {
            let state = if record.attempts < max_attempts { Waiting } else { Dead };
            Record { state, due_at: now + back_off(record.attempts), ..record }
        })
    }

    fn put_off(&mut self, delay: i64) -> Verdict {
        let since = self.record.map(|record| record.put_off_at).filter(|&since| since > 0);
        let put_off_at = since.unwrap_or(self.now);
        let last_try = put_off_at + MAX_PUT_OFF;
        if self.now >= last_try {
            self.error = Some(PUT_OFF_TOO_LONG.into());
            return self.finish(Dead);
        }
        let due_at = self.now.saturating_add(delay.max(MIN_DELAY)).min(last_try);
        self.end_claim(false, |record| Record {
            state: Waiting,
            attempts: record.attempts - 1,
            due_at,
            put_off_at,
            ..record
        })
    }

    fn end_claim(&mut self, is_done: bool, change: impl FnOnce(Record) -> Record) -> Verdict {
        // A repeat after a lost reply, or the event was buried while its handler still ran. Work
        // that did get done is recorded even then.
        let is_over =
            |record: Record| if is_done { record.state == Done } else { record.state != Held };
        if self.record.is_some_and(|it| it.token == self.request.token && is_over(it)) {
            return Verdict::Granted;
        }
        let Some(record) = self.own_record() else { return Verdict::Refused };
        self.record = Some(change(Record { put_off_at: 0, ..record }));
        self.note = self.note.map(|note| NoteRecord { held_until: 0, ..note });
        if is_done {
            self.reach_state();
        }
        Verdict::Granted
    }

    /// An event that was stale beside a later copy of its own state ran no ordinary handler. That
    /// copy may yet fail and come again, and must not then pass for a duplicate.
    fn reach_state(&mut self) {
        let Request { event, state_key, .. } = self.request;
        let (mark, version) = (self.note.map_or(0, |it| it.mark), event.version().unwrap_or(0));
        let was_passed_over = event.stale() && same_rank(mark, version);
        if state_key.is_some() && self.reached.is_none() && !was_passed_over {
            let (token, expires_at) = (self.request.event_token(), self.retained(0));
            self.reached = Some(NoteRecord { mark: version, token, held_until: 0, expires_at });
        }
    }

    fn is_held(&self) -> bool {
        self.record.is_some_and(|record| record.is_held(self.now))
            || self.note.is_some_and(|note| note.held_until > self.now)
    }

    /// The record, unless someone has since claimed it or another event of its note.
    fn own_record(&self) -> Option<Record> {
        let token = self.request.token;
        self.record.filter(|record| {
            record.token == token && self.note.is_none_or(|note| note.token == token)
        })
    }

    fn hold(&mut self, record: Record) -> Verdict {
        let (token, until) = (self.request.token, self.now + self.request.limits.lease);
        let expires_at = record.expires_at.max(until);
        self.record = Some(Record { state: Held, token, due_at: until, expires_at, ..record });
        self.note = self.note.map(|note| NoteRecord {
            token,
            held_until: until,
            expires_at: note.expires_at.max(expires_at),
            ..note
        });
        Verdict::Granted
    }
}

/// An operator's requests.
impl Draft<'_> {
    fn replay(&mut self) -> Verdict {
        let Some(record) = self.idle_entry() else { return Verdict::Refused };
        self.start_again(record);
        Verdict::Granted
    }

    fn remove(&mut self) -> Verdict {
        if self.idle_entry().is_none() {
            return Verdict::Refused;
        }
        self.record = None;
        Verdict::Granted
    }

    fn idle_entry(&self) -> Option<Record> {
        self.record.filter(|record| {
            record.has_body && !record.is_held(self.now) && !record.is_expired(self.now)
        })
    }

    fn start_again(&mut self, record: Record) {
        let (state, due_at) = (Waiting, self.now);
        self.record =
            Some(Record { state, token: 0, attempts: 0, due_at, put_off_at: 0, ..record });
    }
}

fn back_off(attempts: i64) -> i64 {
    (FIRST_BACK_OFF * 3_i64.pow(attempts.clamp(1, 10) as u32 - 1)).min(MAX_BACK_OFF)
}

#[cfg(test)]
mod tests {
    use super::*;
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
