//! What a note's records say of an event's state: whether it is late, a repeat, or news.
//!
//! A note's mark is the highest version seen, whether or not its handlers finished. The record of
//! a state says the rest, by its token: one of the three below, or else that of the event that
//! finished it. A state at the mark with no record is in the inbox or finished. Schema version 1
//! kept none.

use super::{Decision, Draft, Operation};
use crate::Event;
use crate::event::{raised_to, rank_of};
use crate::store::record::NoteRecord;

const UNFINISHED: i64 = 0;
/// The note's mark is a query's too.
const UNFINISHED_BY_QUERY: i64 = 1;
const FINISHED_BY_QUERY: i64 = 2;

impl Decision {
    /// The event as its handlers get it.
    pub fn placed(&self, event: &Event) -> Event {
        let (note, reached) = (self.after.note, self.after.reached);
        let event = event.clone().with_stale(is_below_mark(event, note, reached));
        let version = version_beside(&event, note);
        event.with_query_version(version)
    }
}

impl Draft<'_> {
    pub(super) fn is_below_mark(&self) -> bool {
        is_below_mark(&self.request.event, self.note, self.reached)
    }

    pub(super) fn raise_mark(&mut self) {
        if self.request.note_key.is_some() {
            let note = self.note.unwrap_or_default();
            let mark = note.mark.max(self.version());
            self.note =
                Some(NoteRecord { mark, expires_at: self.retained(note.expires_at), ..note });
        }
    }

    /// Whether another event has already brought the note to this state, and once is enough.
    pub(super) fn repeats_state(&self) -> bool {
        let (event, own) = (&self.request.event, self.own_token());
        if event.is_query() {
            let is_replayed = matches!(self.request.operation, Operation::Take)
                && self.finished_by() == Some(own)
                && !self.is_below_mark();
            return !is_replayed && !self.is_news();
        }
        let once = self.request.limits.once_per_state;
        let once = once.unwrap_or(event.provider().spec().once_per_state);
        event.kind().is_settled()
            && self.finished_by().is_some_and(|by| by == FINISHED_BY_QUERY || once && by != own)
    }

    /// Records that the state at the mark is yet to be handled, so that a query may still bring it.
    pub(super) fn begin_state(&mut self) {
        let (event, mark) = (&self.request.event, self.mark());
        let is_known = match self.finished_by() {
            Some(_) => event.kind().is_settled(),
            None => self.reached.is_some_and(|begun| begun.mark == mark),
        };
        if self.request.state_key.is_some() && !is_known && !self.is_below_mark() {
            self.set_state(if event.is_query() { UNFINISHED_BY_QUERY } else { UNFINISHED }, mark);
        }
    }

    /// An event that was stale beside a later copy of its own state ran no ordinary handler. That
    /// copy may yet fail and come again, and must not then pass for a duplicate.
    pub(super) fn finish_state(&mut self) {
        let (event, version) = (&self.request.event, self.version());
        let was_passed_over = event.stale() && rank_of(self.mark()) == rank_of(version);
        let is_needed = event.kind().is_settled() || self.reached.is_some();
        let is_first = self.request.state_key.is_some() && self.finished_by().is_none();
        if is_first && is_needed && !was_passed_over {
            self.set_state(self.own_token(), version);
        }
    }

    /// A query has no time, so it is news only by its rank.
    fn is_news(&self) -> bool {
        let (rank, known) = (rank_of(self.version()), rank_of(self.mark()));
        match self.finished_by() {
            Some(_) if self.request.event.kind().is_settled() => false,
            None if self.reached.is_some() => rank >= known,
            _ => rank > known,
        }
    }

    fn finished_by(&self) -> Option<i64> {
        self.reached.map(|state| state.token).filter(|&token| token > UNFINISHED_BY_QUERY)
    }

    fn set_state(&mut self, token: i64, mark: i64) {
        let expires_at = self.retained(0);
        self.reached = Some(NoteRecord { mark, token, held_until: 0, expires_at });
    }

    fn own_token(&self) -> i64 {
        match self.request.key.first_chunk() {
            _ if self.request.event.is_query() => FINISHED_BY_QUERY,
            start => start.map_or(0, |&start| i64::from_be_bytes(start) & i64::MAX),
        }
    }

    fn mark(&self) -> i64 {
        self.note.map_or(0, |note| note.mark)
    }

    fn version(&self) -> i64 {
        version_beside(&self.request.event, self.note).unwrap_or(0)
    }
}

/// A query's event takes the time of its note's latest event, so it follows that one and no later.
fn version_beside(event: &Event, note: Option<NoteRecord>) -> Option<i64> {
    let own = event.version()?;
    Some(note.filter(|_| event.is_query()).map_or(own, |note| raised_to(own, note.mark)))
}

/// A query whose handlers never finished does not make the webhook of its own state late.
fn is_below_mark(event: &Event, note: Option<NoteRecord>, state: Option<NoteRecord>) -> bool {
    let Some((version, note)) = version_beside(event, note).zip(note) else { return false };
    let is_left_over = |it: NoteRecord| it.token == UNFINISHED_BY_QUERY && it.mark == note.mark;
    version < note.mark && !state.is_some_and(is_left_over)
}
