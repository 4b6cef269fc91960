//! A durable queue of events: commit, acknowledge, and handle later.

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::drivers::{Next, Queue, Wish};
use super::ledger::Ledger;
use super::policy::{Operation, Request, Verdict};
use super::{Claim, Outcome, StoreOptions};
use crate::random;
use crate::{Error, Event, Provider, Result, Timestamp, db};

/// Listing and counting read the whole namespace, and no platform is waiting for them.
const REPORT_TIME: Duration = Duration::from_secs(60);

/// `next` stays with a provider for this many events, so that an idle one is rarely asked and a
/// backlog does not hold up the other.
const STREAK: usize = 16;

/// Keeps verified events until a worker has handled them. It shares its records with a
/// [`Dedup`](crate::Dedup) on the same store and namespace.
#[derive(Debug, Clone)]
pub struct Inbox {
    ledger: Ledger,
    /// Counts calls of `next`. Divided by [`STREAK`], it says which provider to ask first.
    turn: Arc<AtomicUsize>,
}

impl Inbox {
    /// Takes the path of a SQLite file or a `postgres://` URL. Nothing is opened until first use.
    pub fn new(store: &str) -> Result<Self> {
        Self::with_options(store, StoreOptions::default())
    }

    /// [`new`](Self::new) with other than the default options.
    pub fn with_options(store: &str, options: StoreOptions) -> Result<Self> {
        Self::over(Ledger::open(store, options)?)
    }

    /// Commits an event, and returns [`Outcome::Queued`] or [`Outcome::Duplicate`]. Either way it
    /// is then safe to answer 2xx.
    pub fn put(&self, event: &Event) -> Result<Outcome> {
        Ok(if self.ask(Operation::Put, event)? { Outcome::Queued } else { Outcome::Duplicate })
    }

    /// [`put`](Self::put) for one of many accounts. Accounts share no ids and no notes.
    pub fn put_for(&self, account: &str, event: &Event) -> Result<Outcome> {
        self.put(&event.clone().with_account(Some(account)))
    }

    /// Claims an event that is due, if there is one: the oldest, except that a note's events go
    /// lowest version first and one at a time.
    pub fn next(&self) -> Result<Option<Claim>> {
        let first = self.turn.fetch_add(1, Relaxed) / STREAK;
        for place in (first..).take(Provider::ALL.len()).map(|it| it % Provider::ALL.len()) {
            if let Some(claim) = self.next_of(Provider::ALL[place])? {
                if place != first % Provider::ALL.len() {
                    self.turn.store(place * STREAK, Relaxed);
                }
                return Ok(Some(claim));
            }
        }
        Ok(None)
    }

    /// Lists stored events in their order of arrival.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Entry>> {
        self.queue()?.list(&self.ledger.namespace, filter, Instant::now() + REPORT_TIME)
    }

    /// Counts the stored events in each state.
    pub fn counts(&self) -> Result<Counts> {
        self.queue()?.counts(&self.ledger.namespace, Instant::now() + REPORT_TIME)
    }

    /// Makes a stored event due now, with all its attempts. Returns `false` if it is not stored,
    /// or is held.
    pub fn replay(&self, event: &Event) -> Result<bool> {
        self.ask(Operation::Replay, event)
    }

    /// Forgets a stored event, so that a resend counts as new. Returns `false` if it is not
    /// stored, or is held.
    pub fn remove(&self, event: &Event) -> Result<bool> {
        self.ask(Operation::Remove, event)
    }

    pub(crate) fn next_of(&self, provider: Provider) -> Result<Option<Claim>> {
        let mut deadline = db::deadline();
        while let Some((request, decision)) = self.take(None, provider, deadline)?.taken {
            match decision.verdict {
                Verdict::Granted => return Ok(Some(Claim::new(&self.ledger, request, &decision))),
                Verdict::Buried => deadline = db::deadline(),
                // Another worker got to this note first.
                Verdict::Busy | Verdict::Refused if Instant::now() < deadline => {}
                Verdict::Busy | Verdict::Refused => return Err(db::timed_out()),
            }
        }
        Ok(None)
    }

    /// Completes a claim, and in the same commit tries once for its provider's next event. That
    /// may be claimed even though the first claim was lost.
    pub(crate) fn complete_and_next(&self, claim: &Claim) -> (Result<()>, Option<Claim>) {
        let mut taken = None;
        let completed = claim.change_by(Operation::Finish(EntryState::Done), |request| {
            let next = self.take(Some(&request), request.event.provider(), db::deadline())?;
            taken = next.taken.filter(|(_, decision)| decision.verdict == Verdict::Granted);
            Ok(next.first.expect("a first request has a decision"))
        });
        // The fault may lie in the next event, which must not undo this one.
        let completed = if claim.is_open() { claim.complete() } else { completed };
        (completed, taken.map(|(request, decision)| Claim::new(&self.ledger, request, &decision)))
    }

    fn take(&self, first: Option<&Request>, provider: Provider, deadline: Instant) -> Result<Next> {
        let token = random::token()?;
        let take = &|event| self.ledger.request_with(token, Operation::Take, event);
        self.ledger.store.sweep_if_due(deadline);
        self.queue()?
            .next(&Wish { first, namespace: &self.ledger.namespace, provider, take }, deadline)
    }

    pub(super) fn over(ledger: Ledger) -> Result<Self> {
        let inbox = Self { ledger, turn: Arc::default() };
        inbox.queue()?;
        Ok(inbox)
    }

    fn ask(&self, operation: Operation, event: &Event) -> Result<bool> {
        Ok(self.ledger.apply(self.ledger.request(operation, event))?.verdict == Verdict::Granted)
    }

    fn queue(&self) -> Result<&dyn Queue> {
        self.ledger.store.records.queue().ok_or_else(|| {
            Error::config("Redis cannot hold an inbox: use a SQLite file or PostgreSQL")
        })
    }
}

/// Where a stored event stands.
// The numbers are stored, and the statements rely on their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryState {
    /// Due, or backing off after a failure.
    Waiting = 0,
    /// Being handled.
    Held = 1,
    /// Out of attempts. It stays until it is replayed, resent or removed.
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

    pub(super) fn from_number(number: i64) -> Option<Self> {
        Self::ALL.into_iter().find(|&state| state as i64 == number)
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
    /// The event, with its account.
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
    /// Only events past this [`Entry::position`]: the last of the page before.
    pub after: i64,
    /// At most this many.
    pub limit: u32,
}

impl Default for Filter {
    fn default() -> Self {
        Self { state: None, r#type: None, r#ref: None, id: None, after: 0, limit: 100 }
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
    /// How long ago the oldest waiting event arrived. Alert on this.
    pub oldest_waiting_age: Option<Duration>,
}
