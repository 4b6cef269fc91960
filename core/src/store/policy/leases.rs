//! Claims: how a worker takes an event, and how any holder keeps or ends its lease.

use std::sync::Arc;

use super::{Draft, Verdict};
use crate::store::EntryState::{self, Dead, Done, Held, Waiting};
use crate::store::record::{Ending, NoteRecord, Record};

/// 10 s, then three times as long after each failure, up to 12 h. Ten attempts span 21 hours.
const FIRST_BACK_OFF: i64 = 10_000;
const MAX_BACK_OFF: i64 = 12 * 3_600_000;

/// A handler may put an event off for this long in all. The least delay stops a busy loop.
const MAX_PUT_OFF: i64 = 24 * 3_600_000;
const MIN_DELAY: i64 = 100;

const WORKER_LOST: &str = "the worker stopped, or the handler ran longer than its lease";
const PUT_OFF_TOO_LONG: &str = "its handler put it off for a day";

impl Draft<'_> {
    pub(super) fn take(&mut self) -> Verdict {
        let Some(record) = self.queued_record() else { return Verdict::Refused };
        // The store repeated this request after its reply was lost.
        if record.state == Held && self.own_record().is_some() {
            return self.hold(record);
        }
        if record.due_at > self.now || self.is_held() {
            return Verdict::Busy;
        }
        if self.repeats_state() {
            let is_late = self.request.event.is_query() && self.is_below_mark();
            let ending = if is_late { Ending::STALE } else { Ending::DUPLICATE };
            self.record = Some(Record { state: Done, ending, ..record });
            return Verdict::Skipped;
        }
        if record.state == Held {
            self.error = Some(WORKER_LOST.into());
        }
        if record.attempts >= self.request.limits.max_attempts {
            self.record = Some(Record { state: Dead, ..record });
            self.begin_state();
            return Verdict::Buried;
        }
        self.raise_mark();
        // Otherwise it would be no news to itself after a crash.
        if self.request.event.is_query() {
            self.begin_state();
        }
        // Counted now, so that an event that kills its worker also runs out of attempts.
        self.hold(Record { attempts: record.attempts + 1, ..record })
    }

    pub(super) fn bury(&mut self, error: &Arc<str>) -> Verdict {
        let Some(record) = self.queued_record() else { return Verdict::Refused };
        self.record = Some(Record { state: Dead, ..record });
        self.error = Some(Arc::clone(error));
        Verdict::Buried
    }

    fn queued_record(&self) -> Option<Record> {
        self.record.filter(|record| record.has_body && matches!(record.state, Waiting | Held))
    }

    pub(super) fn renew(&mut self) -> Verdict {
        match self.own_record() {
            Some(record) if record.state == Held => self.hold(record),
            _ => Verdict::Refused,
        }
    }

    pub(super) fn finish(&mut self, state: EntryState) -> Verdict {
        let ending = match state {
            Done if self.request.event.stale() => Ending::STALE,
            Done => Ending::HANDLED,
            _ => Ending::NONE,
        };
        let now = self.now;
        self.end_claim(state == Done, |record| Record { state, due_at: now, ending, ..record })
    }

    pub(super) fn release(&mut self, ending: Ending, error: Option<&Arc<str>>) -> Verdict {
        let now = self.now;
        self.error = error.cloned();
        self.end_claim(false, |record| Record { state: Waiting, due_at: now, ending, ..record })
    }

    pub(super) fn fail(&mut self, error: &Arc<str>) -> Verdict {
        if self.record.is_some_and(|record| !record.has_body) {
            return self.release(Ending::HANDLER_FAILED, Some(error));
        }
        self.error = Some(Arc::clone(error));
        let (now, max_attempts) = (self.now, self.request.limits.max_attempts);
        self.end_claim(false, |record| {
            let state = if record.attempts < max_attempts { Waiting } else { Dead };
            let due_at = now + back_off(record.attempts);
            Record { state, due_at, ending: Ending::HANDLER_FAILED, ..record }
        })
    }

    pub(super) fn put_off(&mut self, delay: i64) -> Verdict {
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
            ending: Ending::RETRY_LATER,
            ..record
        })
    }

    fn end_claim(&mut self, is_done: bool, change: impl FnOnce(Record) -> Record) -> Verdict {
        // A repeat after a lost reply, or the event was buried or erased while its handler still
        // ran. Work that did get done on a buried one is recorded even then.
        let is_over =
            |record: Record| if is_done { record.state == Done } else { record.state != Held };
        if self.record.is_some_and(|it| it.token == self.request.token && is_over(it)) {
            self.free_note();
            return Verdict::Granted;
        }
        let Some(record) = self.own_record() else { return Verdict::Refused };
        self.record = Some(change(Record { put_off_at: 0, ..record }));
        self.free_note();
        if is_done {
            self.finish_state();
        } else {
            self.begin_state();
        }
        Verdict::Granted
    }

    fn free_note(&mut self) {
        if let Some(note) = self.note.as_mut().filter(|note| note.token == self.request.token) {
            note.held_until = 0;
        }
    }

    pub(super) fn is_held(&self) -> bool {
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

    pub(super) fn hold(&mut self, record: Record) -> Verdict {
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

fn back_off(attempts: i64) -> i64 {
    (FIRST_BACK_OFF * 3_i64.pow(attempts.clamp(1, 10) as u32 - 1)).min(MAX_BACK_OFF)
}
