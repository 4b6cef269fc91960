//! Handles each event once, and each note's events in order.
//!
//! `policy` holds every rule, as a pure function of what is stored. Each of the `drivers` holds one
//! database's statements, and makes reading, deciding and writing atomic. `Dedup`, `Inbox` and
//! `Claim` reach a driver through a `Ledger`, which adds their namespace and limits.

mod claim;
mod drivers;
mod entry;
mod exchange;
mod handle;
mod history;
mod inbox;
mod inspector;
mod ledger;
mod options;
mod outcome;
mod policy;
mod record;
mod row;

use std::time::Duration;

pub(crate) use self::claim::End;
pub use self::claim::{Claim, ClaimStatus};
pub use self::entry::{Counts, Entry, EntryState, Filter};
pub(crate) use self::exchange::{Exchanged, Found};
pub use self::handle::{keep_stores_open, migrate};
pub use self::history::{HistoryEntry, HistoryOutcome};
pub use self::inbox::Inbox;
pub use self::inspector::{
    AccountTrouble, Activity, HourlyCount, Inspected, Inspector, Tally, Troubles, Unfinished,
};
use self::ledger::Ledger;
pub use self::options::StoreOptions;
pub use self::outcome::Outcome;
use self::policy::Operation;
use crate::{Error, Event, Result, random};

/// Remembers which events are done or being handled, for programs with their own loop.
///
/// ```
/// use fiscalhook::{ClaimStatus, Dedup, Provider, Verifier, testing};
///
/// # let sample = testing::delivery(Provider::Emitza, "nfe.authorized", "whsec_x").build()?;
/// # let event = Verifier::new(Provider::Emitza, ["whsec_x"])?.verify(sample.body, sample.headers)?;
/// let dedup = Dedup::new(":memory:")?;
/// let claim = dedup.claim(&event)?;
/// assert_eq!(claim.status(), ClaimStatus::Acquired);
/// claim.complete()?;
/// assert_eq!(dedup.claim(&event)?.status(), ClaimStatus::Done);
/// # Ok::<(), fiscalhook::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dedup(Ledger);

impl Dedup {
    /// Takes the path of a SQLite file, `:memory:`, or a `postgres://`, `redis://` or `rediss://`
    /// URL. Nothing is opened until the first claim.
    pub fn new(store: &str) -> Result<Self> {
        Self::with_options(store, StoreOptions::default())
    }

    /// [`new`](Self::new) with other than the default options.
    pub fn with_options(store: &str, options: StoreOptions) -> Result<Self> {
        Ledger::open(store, options).map(Self)
    }

    /// Asks for the right to handle an event. Answer 2xx only if the claim is
    /// [`Done`](ClaimStatus::Done), or once [`Claim::complete`] has returned.
    pub fn claim(&self, event: &Event) -> Result<Claim> {
        let request = self.0.request_with(random::token()?, Operation::Claim, event.clone());
        let decision = self.0.apply(request.clone())?;
        Ok(Claim::new(&self.0, request, &decision))
    }

    /// [`claim`](Self::claim) for one of many accounts. Accounts share no ids and no notes.
    pub fn claim_for(&self, account: &str, event: &Event) -> Result<Claim> {
        self.claim(&event.clone().with_account(Some(account)))
    }

    /// Records the note's state that an event carries, and leaves the event itself unhandled.
    pub(crate) fn observe(&self, event: &Event) -> Result<()> {
        self.0.apply(self.0.request(Operation::Observe, event)).map(drop)
    }

    /// Adds an event that nobody will handle to its note's history, if there can be one.
    pub(crate) fn ignore(&self, event: &Event) -> Result<()> {
        if self.0.store.driver.has_inbox() && event.r#ref().or(event.id_for_history()).is_some() {
            self.0.apply(self.0.request(Operation::Ignore, event))?;
        }
        Ok(())
    }

    /// The inbox over the same records.
    pub(crate) fn inbox(&self) -> Result<Inbox> {
        Inbox::over(self.0.clone())
    }

    /// Something that an operator must hear of, though no call failed. It is given once.
    pub(crate) fn take_warning(&self) -> Option<String> {
        self.0.store.driver.take_warning()
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.0.store.in_memory
    }

    pub(crate) fn lease(&self) -> Duration {
        Duration::from_millis(self.0.limits.lease as u64)
    }

    /// Moves the store's clock forward, for a test.
    pub(crate) fn advance_clock(&self, by: Duration) -> Result<()> {
        if !self.is_in_memory() {
            return Err(Error::config("only the clock of a \":memory:\" store can be moved"));
        }
        self.0.store.driver.advance_clock(options::at_most_a_century(by));
        Ok(())
    }
}
