//! What the inbox reports about its events.

use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Event, Provider, Result, Timestamp};

/// Where a stored event stands.
// The numbers are stored, and the statements rely on their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryState {
    /// Due, or backing off after a failure.
    Waiting = 0,
    /// Being handled.
    Held = 1,
    /// Out of attempts, or damaged. It stays until it is replayed, resent or removed.
    Dead = 2,
    /// Handled.
    Done = 3,
    /// No handler wanted it. It can be replayed until it expires.
    Unmatched = 4,
}

impl EntryState {
    const ALL: [Self; 5] = [Self::Waiting, Self::Held, Self::Dead, Self::Done, Self::Unmatched];

    /// `waiting`, `held`, `dead`, `done` or `unmatched`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Held => "held",
            Self::Dead => "dead",
            Self::Done => "done",
            Self::Unmatched => "unmatched",
        }
    }

    /// An unknown number is damage, and a damaged event is dead.
    pub(super) fn from_number(number: i64) -> Self {
        Self::ALL.into_iter().find(|&state| state as i64 == number).unwrap_or(Self::Dead)
    }
}

impl FromStr for EntryState {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let state =
            Self::ALL.into_iter().find(|state| state.as_str().eq_ignore_ascii_case(name.trim()));
        state.ok_or_else(|| Error::config("state must be waiting, held, dead, done or unmatched"))
    }
}

/// A stored event.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The event, with its account. That of a damaged row has its stored id, type and `ref`, and an
    /// unknown kind.
    pub event: Event,
    /// Where it stands.
    pub state: EntryState,
    /// How many times it was handed out.
    pub attempts: u32,
    /// What its last failure reported.
    pub last_error: Option<String>,
    /// When it was stored.
    pub received_at: Timestamp,
    /// When a waiting event may be handed out, or a held one's lease ends.
    pub due_at: Option<Timestamp>,
    /// Its place in the order of arrival, for [`Filter::after`].
    pub position: i64,
}

/// Which events to list. The default is the first 100 of all.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Only events in this state.
    pub state: Option<EntryState>,
    /// Only events of this wire type.
    pub r#type: Option<String>,
    /// Only events with this `ref`.
    pub r#ref: Option<String>,
    /// Only events with this id.
    pub id: Option<String>,
    /// Only events of this account. An empty one stands for no account.
    pub account: Option<String>,
    /// Only events of this provider.
    pub provider: Option<Provider>,
    /// Only events past this [`Entry::position`]: the last of the page before.
    pub after: i64,
    /// At most this many.
    pub limit: u32,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            state: None,
            r#type: None,
            r#ref: None,
            id: None,
            account: None,
            provider: None,
            after: 0,
            limit: 100,
        }
    }
}

/// How many stored events are in each [`EntryState`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Due, or backing off.
    pub waiting: u64,
    /// Being handled.
    pub held: u64,
    /// Out of attempts.
    pub dead: u64,
    /// Handled, and not yet expired.
    pub done: u64,
    /// Wanted by no handler, and not yet expired.
    pub unmatched: u64,
    /// How long ago the oldest waiting event arrived, even if it is backing off.
    pub oldest_waiting_age: Option<Duration>,
    /// The waiting events that are not backing off.
    pub due: u64,
    /// How long the oldest of those has been ready for a worker. Alert on this.
    pub oldest_due_age: Option<Duration>,
}
