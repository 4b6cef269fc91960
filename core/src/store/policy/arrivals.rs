//! What happens when an event arrives.

use super::{Draft, Verdict};
use crate::store::EntryState::{Dead, Done, Waiting};
use crate::store::record::{Ending, NoteRecord, Record};

impl Draft<'_> {
    pub(super) fn claim(&mut self) -> Verdict {
        self.arrive();
        if self.repeats_state() {
            return self.refuse_repeat();
        }
        self.raise_mark();
        match self.record {
            // The store repeated this request after its reply was lost.
            Some(record) if record.token == self.request.token => return Verdict::Granted,
            Some(record) if record.state == Done && !self.recurs() => return Verdict::Refused,
            _ => self.begin_state(),
        }
        if self.is_held() {
            self.add_to_history(Ending::IN_PROGRESS);
            return Verdict::Busy;
        }
        let record = self.record.unwrap_or_else(|| self.new_record());
        // Without a body they are counted for the history alone, and are never used up.
        self.hold(Record { attempts: record.attempts + i64::from(!record.has_body), ..record })
    }

    pub(super) fn observe(&mut self) -> Verdict {
        self.ignore();
        let is_new = self.record.is_some_and(|it| it.state != Done) && !self.repeats_state();
        if is_new || !self.request.event.is_query() {
            self.raise_mark();
        }
        if is_new {
            self.begin_state();
        }
        Verdict::Granted
    }

    pub(super) fn ignore(&mut self) -> Verdict {
        self.arrive();
        self.add_to_history(Ending::IGNORED);
        Verdict::Granted
    }

    pub(super) fn put(&mut self) -> Verdict {
        self.arrive();
        if self.repeats_state() {
            return self.refuse_repeat();
        }
        let record = self.record.unwrap_or_else(|| self.new_record());
        if record.state == Dead || (record.state == Done && self.recurs()) {
            // The new copy replaces the stored one, which may be damaged.
            self.start_again(Record { has_body: true, ..record });
        } else if record.state == Done || record.has_body {
            return Verdict::Refused;
        } else {
            // If it is held, the holder's completion will finish this body too.
            self.record =
                Some(Record { has_body: true, attempts: 0, ending: Ending::NONE, ..record });
        }
        self.replace = true;
        Verdict::Granted
    }

    /// A query with no news is no event in its note's history.
    fn refuse_repeat(&mut self) -> Verdict {
        if !self.request.event.is_query() {
            self.add_to_history(Ending::DUPLICATE);
        }
        Verdict::Refused
    }

    /// Records how an arrival ended that was neither claimed nor stored. The record is that of a
    /// released claim, so a resend is considered afresh.
    fn add_to_history(&mut self, ending: Ending) {
        let record = self.record.unwrap_or_else(|| self.new_record());
        if record.state == Waiting && !record.has_body {
            self.record = Some(Record { ending, ..record });
        }
    }

    /// Whether a finished event must run again, since this copy may be a second occurrence. A query
    /// that got this far is news.
    fn recurs(&self) -> bool {
        let event = &self.request.event;
        let is_erased = self.record.is_some_and(|record| record.ending == Ending::ERASED);
        (event.is_query() || event.may_recur()) && !is_erased && !self.is_below_mark()
    }

    /// Forgets an expired record that is not swept yet, and restarts the retention of a live one.
    pub(super) fn arrive(&mut self) {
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
    pub(super) fn retained(&self, expires_at: i64) -> i64 {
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
            ending: Ending::NONE,
        }
    }
}
