//! What the console reads. Unlike the inbox's own reports, each call reads a bounded number of rows.

mod accounts;
mod activity;
pub(super) mod queries;

use std::time::Instant;

pub use self::accounts::{AccountTrouble, Tally, Troubles};
pub use self::activity::{Activity, HourlyCount};
use self::queries::{InspectedRow, Pick, Queries};
use super::row::time;
use super::{EntryState, HistoryEntry, Inbox};
use crate::{Event, Provider, Result, Timestamp, db};

/// A timeline leaves a larger body unread.
const MAX_TIMELINE_BODY: i64 = 64 << 10;

/// Reads an inbox for a person who is looking into it.
#[derive(Debug, Clone)]
pub struct Inspector(pub Inbox);

/// An event's record, with its body if that was asked for.
#[derive(Debug, Clone)]
pub struct Inspected {
    /// What [`Inspector::event`] finds it by.
    pub key: Vec<u8>,
    /// Its place in the order of arrival.
    pub position: i64,
    /// The provider's name.
    pub provider: String,
    /// What its note's timeline is found by.
    pub reference: Option<String>,
    /// What became of it.
    pub entry: HistoryEntry,
    /// When a worker may take it, if it waits for one.
    pub due_at: Option<Timestamp>,
    /// Inline events keep none.
    pub has_body: bool,
    /// The event, if its body was read.
    pub event: Option<Event>,
    /// Why the body that was read is not the one that was stored.
    pub damage: Option<String>,
}

/// How many events are not finished.
#[derive(Debug, Clone, Copy, Default)]
pub struct Unfinished {
    /// Waiting or held.
    pub queued: u64,
    /// Out of attempts, or damaged.
    pub dead: u64,
}

impl Inspector {
    /// Reads the counts that the store keeps.
    pub fn unfinished(&self) -> Result<Unfinished> {
        let totals = self.query(|queries, namespace, by| queries.totals(namespace, by))?;
        let sum = |is_dead| {
            let of_kind = |state| (EntryState::from_number(state) == EntryState::Dead) == is_dead;
            totals.iter().filter(|it| of_kind(it.0)).map(|it| it.1).sum::<i64>().max(0) as u64
        };
        Ok(Unfinished { queued: sum(false), dead: sum(true) })
    }

    /// The event with this key, with its body.
    pub fn event(&self, key: &[u8]) -> Result<Option<Inspected>> {
        Ok(self.events(Pick::Key(key), 1, i64::MAX)?.pop())
    }

    /// Some or all of the events with a reference, in order of arrival, with their small bodies.
    pub fn timeline(
        &self,
        reference: &str,
        account: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Inspected>> {
        let mut events =
            self.events(Pick::Reference(reference, account), limit, MAX_TIMELINE_BODY)?;
        events.sort_by_key(|event| event.position);
        Ok(events)
    }

    /// An account's dead events that came before a position, newest first.
    pub fn dead(&self, account: &str, before: i64, limit: u32) -> Result<Vec<Inspected>> {
        self.events(Pick::Dead { account, before }, limit, 0)
    }

    /// The first event of each note that a worker could have taken by this time, oldest first.
    pub fn overdue(
        &self,
        account: Option<&str>,
        ready_by: Timestamp,
        limit: u32,
    ) -> Result<Vec<Inspected>> {
        let (ready_by, mut events) = (ready_by.as_millisecond(), Vec::new());
        for &provider in Provider::ALL {
            events.extend(self.events(Pick::Overdue { provider, account, ready_by }, limit, 0)?);
        }
        events.sort_by_key(|event| (event.due_at, event.position));
        events.truncate(limit as usize);
        Ok(events)
    }

    fn events(&self, pick: Pick<'_>, limit: u32, max_body: i64) -> Result<Vec<Inspected>> {
        self.query(|queries, namespace, by| {
            let rows = queries.events(namespace, pick, limit, max_body, by)?.into_iter();
            let live = rows.filter(|row| !row.history.record.is_expired(row.history.now));
            Ok(live.map(|row| row.into_inspected(namespace)).collect())
        })
    }

    fn query<T>(&self, ask: impl FnOnce(&dyn Queries, &str, Instant) -> Result<T>) -> Result<T> {
        let ledger = &self.0.ledger;
        ledger.store.read(db::deadline(), |driver, deadline| {
            ask(driver.inspection()?, &ledger.namespace, deadline)
        })
    }
}

impl InspectedRow {
    fn into_inspected(self, namespace: &str) -> Inspected {
        let Self { history, reference, event } = self;
        let record = history.record;
        let is_queued = record.has_body
            && matches!(record.state, EntryState::Waiting | EntryState::Held)
            && !record.is_held(history.now);
        let (event, damage) = event.map(|row| row.into_event(namespace)).unzip();
        Inspected {
            key: history.key.clone(),
            position: history.position,
            provider: history.provider.clone(),
            reference: reference.map(|bytes| String::from_utf8_lossy(&bytes).into()),
            entry: history.into_entry(),
            due_at: is_queued.then(|| time(record.due_at)),
            has_body: record.has_body,
            event,
            damage: damage.flatten(),
        }
    }
}
