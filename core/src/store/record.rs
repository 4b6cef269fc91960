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
    pub ending: Ending,
}

/// How an event's last arrival or attempt ended, where its state does not say. The numbers are
/// stored, and one that is not known here is kept as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Ending(pub i64);

impl Ending {
    /// Nothing has ended yet, or schema version 1 wrote the record.
    pub const NONE: Self = Self(0);
    pub const HANDLED: Self = Self(1);
    pub const STALE: Self = Self(2);
    pub const DUPLICATE: Self = Self(3);
    pub const IGNORED: Self = Self(4);
    pub const IN_PROGRESS: Self = Self(5);
    pub const HANDLER_FAILED: Self = Self(6);
    pub const RETRY_LATER: Self = Self(7);
    pub const ERASED: Self = Self(8);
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

    pub fn to_numbers(self) -> [i64; 8] {
        let Self { state, token, attempts, due_at, expires_at, has_body, put_off_at, ending } =
            self;
        [state as i64, token, attempts, due_at, expires_at, has_body.into(), put_off_at, ending.0]
    }

    pub fn from_numbers(numbers: [i64; 8]) -> Self {
        let [state, token, attempts, due_at, expires_at, has_body, put_off_at, ending] = numbers;
        let (state, ending) = (EntryState::from_number(state), Ending(ending));
        Self {
            state,
            token,
            attempts,
            due_at,
            expires_at,
            has_body: has_body != 0,
            put_off_at,
            ending,
        }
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
    /// How far the note has got with the event's state, as `policy::states` describes. It is kept as
    /// a note's record is, under a key of its own.
    pub reached: Option<NoteRecord>,
}
