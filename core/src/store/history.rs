//! What became of each event of a note, and erasing it. Both read the records that dedup keeps
//! anyway, so a history costs no commit and expires with them.

use std::time::{Duration, Instant};

use super::EntryState::{Dead, Done, Held, Unmatched, Waiting};
use super::ledger::Ledger;
use super::policy::{Operation, Request, Verdict};
use super::record::{Ending, Record};
use super::row::time;
use crate::{Error, Event, Kind, Provider, Result, Timestamp, db};

/// How many of an account's events are erased in one commit.
pub(super) const ERASE_PAGE: u32 = 128;

/// For finding events, which for an account reads the whole namespace, and for rewriting a file.
const ERASE_TIME: Duration = Duration::from_secs(600);

/// One event in a note's history.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The event's id.
    pub id: String,
    /// The provider's own name for its type.
    pub r#type: String,
    /// What it reported.
    pub kind: Kind,
    /// What became of it.
    pub outcome: HistoryOutcome,
    /// When it arrived.
    pub at: Timestamp,
    /// The account that it was received for.
    pub account: Option<String>,
    /// How many times it was claimed for its handlers.
    pub attempts: u32,
    /// What its last failure reported, even if it was handled afterwards.
    pub error: Option<String>,
}

/// What became of an event. A resend of one that is finished changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HistoryOutcome {
    /// Its handlers returned.
    Handled,
    /// A later state of its note had been seen, so the ordinary handlers did not run.
    Stale,
    /// Another event had brought its note to the same state.
    Duplicate,
    /// It was of the other environment, or had no handler.
    Ignored,
    /// It waits for a worker.
    Queued,
    /// It is being handled, or was turned away while its note was.
    InProgress,
    /// Its last attempt failed or never ended. A worker or the provider may try again.
    HandlerFailed,
    /// Its handler put it off.
    RetryLater,
    /// It is out of attempts, or damaged.
    Dead,
    /// It was handled or stale. Schema version 1 did not record which.
    Done,
}

impl HistoryOutcome {
    /// The outcome as every language spells it, such as `handler_failed`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Handled => "handled",
            Self::Stale => "stale",
            Self::Duplicate => "duplicate",
            Self::Ignored => "ignored",
            Self::Queued => "queued",
            Self::InProgress => "in_progress",
            Self::HandlerFailed => "handler_failed",
            Self::RetryLater => "retry_later",
            Self::Dead => "dead",
            Self::Done => "done",
        }
    }

    pub(super) fn of(record: Record, now: i64) -> Self {
        match (record.state, record.ending) {
            (Done, Ending::HANDLED) => Self::Handled,
            (Done, Ending::STALE) => Self::Stale,
            (Done | Waiting, Ending::DUPLICATE) => Self::Duplicate,
            (Done, _) => Self::Done,
            (Dead, _) => Self::Dead,
            (Unmatched, _) | (Waiting, Ending::IGNORED) => Self::Ignored,
            (Held, _) if record.is_held(now) => Self::InProgress,
            (Held, _) | (Waiting, Ending::HANDLER_FAILED) => Self::HandlerFailed,
            (Waiting, Ending::IN_PROGRESS) => Self::InProgress,
            (Waiting, Ending::RETRY_LATER) => Self::RetryLater,
            (Waiting, _) if record.has_body => Self::Queued,
            (Waiting, _) => Self::HandlerFailed,
        }
    }
}

/// Which of a namespace's records a driver reads, in their order of arrival. Those that have expired
/// and are not yet swept are among them.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "Redis keeps no history")]
pub(super) enum Search<'a> {
    /// All with this reference, of one account or of any.
    Reference(&'a str, Option<&'a str>),
    /// The next [`ERASE_PAGE`] of this account, past this position.
    Account(&'a str, i64),
}

pub(super) struct HistoryRow {
    pub key: Vec<u8>,
    pub note_key: Option<Vec<u8>>,
    pub provider: String,
    pub account: Vec<u8>,
    pub id: Vec<u8>,
    pub r#type: Vec<u8>,
    /// Schema version 1 wrote none.
    pub kind: Option<String>,
    pub last_error: Option<String>,
    pub received_at: i64,
    pub position: i64,
    /// The store's time.
    pub now: i64,
    pub record: Record,
}

impl HistoryRow {
    pub fn into_entry(self) -> HistoryEntry {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let r#type = text(&self.r#type);
        let kind = self.kind.as_deref().and_then(Kind::named);
        HistoryEntry {
            id: text(&self.id),
            kind: kind.unwrap_or_else(|| self.provider().kind_of(&r#type)),
            r#type,
            outcome: HistoryOutcome::of(self.record, self.now),
            at: time(self.received_at),
            account: Some(text(&self.account)).filter(|account| !account.is_empty()),
            attempts: self.record.attempts as u32,
            error: self.last_error,
        }
    }

    /// The row is written anew from an event that says nothing, under the same keys.
    fn into_erasure(self, ledger: &Ledger) -> Request {
        let blank = Event::unreadable(self.provider(), "", Timestamp::UNIX_EPOCH);
        let request = ledger.request(Operation::Erase, &blank);
        Request { key: self.key, note_key: self.note_key, ..request }
    }

    /// A damaged row never fails a call.
    fn provider(&self) -> Provider {
        self.provider.parse().unwrap_or(Provider::ALL[0])
    }
}

pub(super) fn read(ledger: &Ledger, search: Search<'_>, by: Instant) -> Result<Vec<HistoryEntry>> {
    let rows = rows(ledger, search, by)?.into_iter();
    Ok(rows.filter(|row| !row.record.is_expired(row.now)).map(HistoryRow::into_entry).collect())
}

pub(super) fn erase(ledger: &Ledger, r#ref: &str, account: Option<&str>) -> Result<u64> {
    if r#ref.is_empty() {
        return Err(Error::config("the reference to erase is empty"));
    }
    let rows = rows(ledger, Search::Reference(r#ref, account), Instant::now() + ERASE_TIME)?;
    if rows.iter().any(|row| row.account != rows[0].account) {
        return Err(Error::config(
            "several accounts have this reference, so nothing was erased: name the account",
        ));
    }
    let erased = erase_rows(ledger, rows)?;
    scrub(ledger).map(|()| erased)
}

pub(super) fn erase_account(ledger: &Ledger, account: &str) -> Result<u64> {
    if account.is_empty() {
        return Err(Error::config("the account to erase is empty"));
    }
    let (mut erased, mut after) = (0, 0);
    loop {
        let rows = rows(ledger, Search::Account(account, after), Instant::now() + ERASE_TIME)?;
        let Some(last) = rows.last() else { return scrub(ledger).map(|()| erased) };
        after = last.position;
        erased += erase_rows(ledger, rows)?;
    }
}

/// Runs even when nothing was found: an expired event, or a call that was cut short, leaves bytes too.
fn scrub(ledger: &Ledger) -> Result<()> {
    ledger.store.read(Instant::now() + ERASE_TIME, |driver, deadline| driver.scrub(deadline))
}

fn erase_rows(ledger: &Ledger, rows: Vec<HistoryRow>) -> Result<u64> {
    let requests = Vec::from_iter(rows.into_iter().map(|row| row.into_erasure(ledger)));
    let mut erased = 0;
    for page in requests.chunks(ERASE_PAGE as usize) {
        let decisions = ledger.store.write(db::deadline(), |it, by| it.apply_all(page, by))?;
        erased += decisions.iter().filter(|it| it.verdict == Verdict::Granted).count() as u64;
    }
    Ok(erased)
}

fn rows(ledger: &Ledger, search: Search<'_>, deadline: Instant) -> Result<Vec<HistoryRow>> {
    ledger.store.read(deadline, |driver, by| driver.history(&ledger.namespace, search, by))
}
