//! A durable queue of events: commit, acknowledge, and handle later.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{mem, process};

use parking_lot::Mutex;

use super::drivers::{self, DequeueRequest, Dequeued};
use super::ledger::Ledger;
use super::policy::{Operation, Request, Verdict};
use super::row::{self, EventRow};
use super::{Claim, Counts, Entry, EntryState, Filter, Outcome, StoreOptions};
use crate::{Event, Provider, Result, db, random};

/// A filtered list may read the whole namespace, and no platform is waiting for a report.
const REPORT_TIME: Duration = Duration::from_secs(60);

/// `next` stays with a provider for this many events, so that an idle one is rarely asked and a
/// backlog does not hold up the others.
const STREAK: usize = 64;

/// Only a worker asks which events were buried, so the list must not grow for anyone else.
const MAX_BURIED: usize = 100;

/// Keeps verified events until a worker has handled them. It shares its records with a
/// [`Dedup`](crate::Dedup) on the same store and namespace.
#[derive(Debug, Clone)]
pub struct Inbox {
    ledger: Ledger,
    memory: Arc<Memory>,
}

/// What one call of `next` leaves for later ones.
#[derive(Debug, Default)]
struct Memory {
    /// Counts the calls. Divided by [`STREAK`], it says which provider to ask first.
    calls: AtomicUsize,
    /// The process, provider and token of each call that failed, and may have claimed an event.
    unanswered: Mutex<Vec<(u32, Provider, i64)>>,
    buried: Mutex<Vec<(Event, String)>>,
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
        if event.stored().is_some_and(|stored| stored.is_damaged) {
            return Err(crate::Error::config("this event is damaged: have its provider resend it"));
        }
        Ok(if self.ask(Operation::Put, event)? { Outcome::Queued } else { Outcome::Duplicate })
    }

    /// [`put`](Self::put) for one of many accounts. Accounts share no ids and no notes.
    pub fn put_for(&self, account: &str, event: &Event) -> Result<Outcome> {
        self.put(&event.clone().with_account(Some(account)))
    }

    /// Claims an event that is due, if there is one: the oldest, except that a note's events go
    /// lowest version first and one at a time.
    pub fn next(&self) -> Result<Option<Claim>> {
        let first = self.memory.calls.fetch_add(1, Relaxed) / STREAK;
        for place in (first..).take(Provider::ALL.len()).map(|it| it % Provider::ALL.len()) {
            if let Some(claim) = self.next_of(Provider::ALL[place])? {
                if place != first % Provider::ALL.len() {
                    self.memory.calls.store(place * STREAK, Relaxed);
                }
                return Ok(Some(claim));
            }
        }
        Ok(None)
    }

    /// Lists stored events in their order of arrival.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Entry>> {
        let Ledger { store, namespace, .. } = &self.ledger;
        let rows = store.read(Instant::now() + REPORT_TIME, |driver, deadline| {
            driver.list(namespace, filter, deadline)
        })?;
        Ok(rows.into_iter().map(|row| row.into_entry(namespace)).collect())
    }

    /// Counts the stored events in each state.
    pub fn counts(&self) -> Result<Counts> {
        let Ledger { store, namespace, .. } = &self.ledger;
        let rows = store.read(Instant::now() + REPORT_TIME, |driver, deadline| {
            driver.counts(namespace, deadline)
        })?;
        Ok(row::add_up(&rows))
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
        while let Some((request, decision)) = self.dequeue(None, provider, deadline)?.taken {
            match decision.verdict {
                Verdict::Granted => return Ok(Some(Claim::new(&self.ledger, request, &decision))),
                Verdict::Buried | Verdict::Skipped => deadline = db::deadline(),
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
            let next = self.dequeue(Some(&request), request.event.provider(), db::deadline())?;
            taken = next.taken.filter(|(_, decision)| decision.verdict == Verdict::Granted);
            Ok(next.completion.expect("a completion has a decision"))
        });
        // The fault may lie in the next event, which must not undo this one.
        let completed = if claim.is_open() { claim.complete() } else { completed };
        (completed, taken.map(|(request, decision)| Claim::new(&self.ledger, request, &decision)))
    }

    /// The events that this inbox has marked dead without handing them out, and their errors.
    pub(crate) fn take_buried(&self) -> Vec<(Event, String)> {
        mem::take(&mut self.memory.buried.lock())
    }

    pub(super) fn over(ledger: Ledger) -> Result<Self> {
        if !ledger.store.driver.has_inbox() {
            return Err(drivers::no_inbox());
        }
        Ok(Self { ledger, memory: Arc::default() })
    }

    /// A call that fails may have committed its claim. So the next call uses its token again, and
    /// finds that claim instead of leaving it to wait out its lease.
    fn dequeue(
        &self,
        completion: Option<&Request>,
        provider: Provider,
        deadline: Instant,
    ) -> Result<Dequeued> {
        let Ledger { store, namespace, .. } = &self.ledger;
        let is_ours =
            |call: &mut (u32, Provider, i64)| (call.0, call.1) == (process::id(), provider);
        let earlier = self.memory.unanswered.lock().extract_if(.., is_ours).next();
        let token = earlier.map_or_else(random::token, |(.., token)| Ok(token))?;
        let take = &|row: EventRow| {
            let (event, damage) = row.into_event(namespace);
            let operation = damage.map_or(Operation::Take, |error| Operation::Bury(error.into()));
            self.ledger.request_with(token, operation, event)
        };
        let is_repeat = earlier.is_some();
        let request = DequeueRequest { completion, namespace, provider, token, is_repeat, take };
        let dequeued = store
            .write(deadline, |driver, deadline| driver.dequeue(&request, deadline))
            .inspect_err(|_| {
                self.memory.unanswered.lock().push((process::id(), provider, token))
            })?;
        if let Some((request, decision)) = &dequeued.taken
            && decision.verdict == Verdict::Buried
            && let mut buried = self.memory.buried.lock()
            && buried.len() < MAX_BURIED
        {
            let error = decision.error.as_deref().unwrap_or("it is out of attempts");
            buried.push((request.event.clone(), error.to_owned()));
        }
        Ok(dequeued)
    }

    fn ask(&self, operation: Operation, event: &Event) -> Result<bool> {
        Ok(self.ledger.apply(self.ledger.request(operation, event))?.verdict == Verdict::Granted)
    }
}
