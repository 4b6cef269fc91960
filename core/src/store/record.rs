//! What a store keeps of an event and of its note. Times are Unix milliseconds on the store's clock.

use super::EntryState;

/// An event's record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Record {
    pub state: EntryState,
    /// The last claim's fencing token.
    pub token: i64,
    pub attempts: i64,
    /// When a held record's lease ends, or a waiting one may be handed out.
    pub due_at: i64,
    pub expires_at: i64,
    pub has_body: bool,
    /// Since when its handler has put it off at every attempt, or 0.
    pub put_off_at: i64,
}

impl Record {
    pub fn is_held(&self, now: i64) -> bool {
        self.state == EntryState::Held && self.due_at > now
    }

    /// An unfinished body may be the only copy of an acknowledged event, so it never expires.
    pub fn is_expired(&self, now: i64) -> bool {
        let finished = matches!(self.state, EntryState::Done | EntryState::Unmatched);
        self.expires_at <= now && (finished || !self.has_body)
    }

    pub fn to_numbers(self) -> [i64; 7] {
        let Self { state, token, attempts, due_at, expires_at, has_body, put_off_at } = self;
        [state as i64, token, attempts, due_at, expires_at, has_body.into(), put_off_at]
    }

    pub fn from_numbers(numbers: [i64; 7]) -> Self {
        let [state, token, attempts, due_at, expires_at, has_body, put_off_at] = numbers;
        let state = EntryState::from_number(state);
        Self { state, token, attempts, due_at, expires_at, has_body: has_body != 0, put_off_at }
    }
}

/// A note's record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct NoteRecord {
    /// The highest version seen, or 0.
    pub mark: i64,
    /// The token of the last claim on any of the note's events.
    pub token: i64,
    pub held_until: i64,
    pub expires_at: i64,
}

impl NoteRecord {
    pub fn to_numbers(self) -> [i64; 4] {
        [self.mark, self.token, self.held_until, self.expires_at]
    }

    pub fn from_numbers([mark, token, held_until, expires_at]: [i64; 4]) -> Self {
        Self { mark, token, held_until, expires_at }
    }
}

/// All that a decision about one event depends on, besides the time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Snapshot {
    pub record: Option<Record>,
    pub note: Option<NoteRecord>,
    /// There once the note has reached the event's settled state. It is kept as a note's record is,
    /// under a key of its own, and its `token` says which event got there.
    pub reached: Option<NoteRecord>,
}
