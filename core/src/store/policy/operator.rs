//! An operator's requests.

use super::{Draft, Verdict};
use crate::store::EntryState::{Done, Waiting};
use crate::store::record::{Ending, Record};

impl Draft<'_> {
    pub(super) fn replay(&mut self) -> Verdict {
        let Some(record) = self.idle_entry() else { return Verdict::Refused };
        self.start_again(record);
        Verdict::Granted
    }

    pub(super) fn remove(&mut self) -> Verdict {
        if self.idle_entry().is_none() {
            return Verdict::Refused;
        }
        self.record = None;
        Verdict::Granted
    }

    /// A holder keeps its token and its note, so no other event overlaps it. However it ends, it
    /// finds the event done, and writes nothing back.
    pub(super) fn erase(&mut self) -> Verdict {
        if self.record.is_none() {
            return Verdict::Refused;
        }
        self.arrive();
        let erased = |it| Record { state: Done, has_body: false, ending: Ending::ERASED, ..it };
        self.record = self.record.map(erased);
        self.replace = self.record.is_some();
        Verdict::Granted
    }

    fn idle_entry(&self) -> Option<Record> {
        self.record.filter(|record| {
            record.has_body && !record.is_held(self.now) && !record.is_expired(self.now)
        })
    }

    pub(super) fn start_again(&mut self, record: Record) {
        let (state, due_at, ending) = (Waiting, self.now, Ending::NONE);
        self.record =
            Some(Record { state, token: 0, attempts: 0, due_at, put_off_at: 0, ending, ..record });
    }
}
