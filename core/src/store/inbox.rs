//! A durable queue of events: commit, acknowledge, and handle later.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::claim::End;
use super::exchange::{Exchanged, Exchanges, Found};
use super::handle::Handle;
use super::history::{self, Search};
use super::ledger::Ledger;
use super::policy::{Operation, Verdict};
use super::{Claim, Counts, Entry, Filter, HistoryEntry, Outcome, StoreOptions, drivers, row};
use crate::{Event, Provider, Result};

/// A filtered list may read the whole namespace, and no platform is waiting for a report.
const REPORT_TIME: Duration = Duration::from_secs(60);

/// `next` stays with a provider for this many events, so that an idle one is rarely asked and a
/// backlog does not hold up the others.
const STREAK: usize = 64;

/// Keeps verified events until a worker has handled them. It shares its records with a
/// [`Dedup`](crate::Dedup) on the same store and namespace.
#[derive(Debug, Clone)]
pub struct Inbox {
    pub(super) ledger: Ledger,
    memory: Arc<Memory>,
}

/// What one call of `next` leaves for later ones.
#[derive(Debug, Default)]
struct Memory {
    /// Counts the calls. Divided by [`STREAK`], it says which provider to ask first.
    calls: AtomicUsize,
    exchanges: Exchanges,
}

impl Inbox {
    /// Takes the path of a SQLite file, or a `postgres://` or `mysql://` URL. Nothing is opened until
    /// first use.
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
        let decision = self.ledger.apply(self.ledger.request(Operation::Put, event))?;
        Ok(match decision.verdict {
            Verdict::Granted => Outcome::Queued,
            _ => Outcome::of_repeat(&decision.placed(event)),
        })
    }

    /// [`put`](Self::put) for one of many accounts. Accounts share no ids and no notes.
    pub fn put_for(&self, account: &str, event: &Event) -> Result<Outcome> {
        self.put(&event.clone().with_account(Some(account)))
    }

    /// Claims an event that is due, if there is one. Accounts take turns, and each gives its oldest,
    /// except that a note's events go lowest version first and one at a time.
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

    /// What became of each event with this reference, in order of arrival: inline, deferred and
    /// ignored ones alike. With no account, it gives those of every account. A note that has no
    /// reference is found by the provider's id for it.
    pub fn history(&self, r#ref: &str, account: Option<&str>) -> Result<Vec<HistoryEntry>> {
        history::read(&self.ledger, Search::Reference(r#ref, account), Instant::now() + REPORT_TIME)
    }

    /// Erases the events with a reference, and gives their number. If several accounts have the
    /// reference, one must be named.
    ///
    /// Only digests stay, so that a resend is a duplicate. An event that was still waiting is never
    /// handled. A SQLite file is then written anew, and other writers wait for that.
    pub fn erase(&self, r#ref: &str, account: Option<&str>) -> Result<u64> {
        history::erase(&self.ledger, r#ref, account)
    }

    /// [`erase`](Self::erase) for every event of an account.
    // Apart from `erase`, so that an event's missing reference cannot erase its whole account.
    pub fn erase_account(&self, account: &str) -> Result<u64> {
        history::erase_account(&self.ledger, account)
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

    /// Ends some claims and makes up to `slots` new ones, on notes other than the
    /// `busy` ones. It can safely be repeated after an error.
    pub(crate) fn exchange(
        &self,
        provider: Provider,
        endings: &[(&Claim, End)],
        slots: usize,
        busy: &[Vec<u8>],
    ) -> Result<Exchanged> {
        self.memory.exchanges.run(&self.ledger, provider, endings, slots, busy)
    }

    /// An inbox for an operator, which refuses a database that has none of our tables.
    pub(crate) fn existing(store: &str, options: StoreOptions) -> Result<Self> {
        Self::over(Ledger::open_with(Handle::open_existing, store, options)?)
    }

    pub(super) fn over(ledger: Ledger) -> Result<Self> {
        if !ledger.store.driver.has_inbox() {
            return Err(drivers::no_inbox());
        }
        Ok(Self { ledger, memory: Arc::default() })
    }

    fn next_of(&self, provider: Provider) -> Result<Option<Claim>> {
        loop {
            let mut exchanged = self.exchange(provider, &[], 1, &[])?;
            match exchanged.found.pop() {
                Some(Found::Claimed(claim)) => return Ok(Some(*claim)),
                _ if exchanged.may_have_more => {}
                _ => return Ok(None),
            }
        }
    }

    fn ask(&self, operation: Operation, event: &Event) -> Result<bool> {
        Ok(self.ledger.apply(self.ledger.request(operation, event))?.verdict == Verdict::Granted)
    }
}
