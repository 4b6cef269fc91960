//! The statements that a SQL driver holds for the inspector. Times are Unix milliseconds.

#![allow(dead_code, reason = "Redis has no inbox to inspect")]

use std::time::Instant;

use crate::store::history::HistoryRow;
use crate::store::row::EventRow;
use crate::{Provider, Result};

/// How many index entries one call of [`Queries::accounts`] reads.
pub const ACCOUNT_ROWS: i64 = 100;

/// How many of the store's newest events, of any namespace, [`Queries::outcomes`] reads.
pub const RECENT_ROWS: i64 = 10_000;

pub(in crate::store) trait Queries {
    /// Each unfinished state, and a part of its count.
    fn totals(&self, namespace: &str, deadline: Instant) -> Result<Vec<(i64, i64)>>;

    /// Reads only the bodies of up to `max_body` bytes.
    fn events(
        &self,
        namespace: &str,
        pick: Pick<'_>,
        limit: u32,
        max_body: i64,
        deadline: Instant,
    ) -> Result<Vec<InspectedRow>>;

    /// Groups by account the first [`ACCOUNT_ROWS`] of a list that come after an account's cursor.
    fn accounts(
        &self,
        namespace: &str,
        list: List,
        after: Option<&[u8]>,
        deadline: Instant,
    ) -> Result<Vec<AccountRow>>;

    /// Groups the newest [`RECENT_ROWS`]. Each row is whether they are of this namespace and account,
    /// their hour of arrival or else `oldest_hour`, their state, their ending, whether they have a
    /// body, and their number.
    fn outcomes(
        &self,
        namespace: &str,
        account: Option<&str>,
        oldest_hour: i64,
        deadline: Instant,
    ) -> Result<Vec<[i64; 6]>>;
}

#[derive(Clone, Copy)]
pub(in crate::store) enum Pick<'a> {
    Key(&'a [u8]),
    /// Of one account or of any, in any order.
    Reference(&'a str, Option<&'a str>),
    /// Newest first.
    Dead {
        account: &'a str,
        before: i64,
    },
    /// The first events of the notes that have been ready for longest, in any order.
    Overdue {
        provider: Provider,
        account: Option<&'a str>,
        ready_by: i64,
    },
}

/// An index that is in the order of its accounts, or of their digests.
#[derive(Clone, Copy)]
pub(in crate::store) enum List {
    Dead,
    /// An account's notes are in the order in which they are ready.
    Queue {
        provider: Provider,
        ready_by: i64,
    },
}

pub(in crate::store) struct AccountRow {
    /// The account, in whatever form the driver sorts by.
    pub cursor: Vec<u8>,
    pub account: Vec<u8>,
    pub rows: i64,
    /// Those that are dead, or were ready in time.
    pub matching: i64,
    /// For a queue, when the first was ready.
    pub oldest: i64,
}

pub(in crate::store) struct InspectedRow {
    pub history: HistoryRow,
    pub reference: Option<Vec<u8>>,
    pub event: Option<EventRow>,
}

impl InspectedRow {
    /// Takes the columns that a history lacks.
    pub fn new(
        history: HistoryRow,
        [note_id, r#ref, body]: [Option<Vec<u8>>; 3],
        signed_at: i64,
        checksum: Option<i64>,
        is_query: bool,
    ) -> Self {
        let reference = note_id.or_else(|| r#ref.clone());
        let event = body.map(|body| EventRow {
            key: history.key.clone(),
            note_key: history.note_key.clone(),
            provider: history.provider.clone(),
            account: history.account.clone(),
            id: history.id.clone(),
            r#type: history.r#type.clone(),
            r#ref,
            signed_at,
            body,
            checksum,
            query_kind: history.kind.clone().filter(|_| is_query),
        });
        Self { history, reference, event }
    }
}

/// The least bytes that sort after a cursor's.
pub fn successor(after: Option<&[u8]>) -> Vec<u8> {
    after.map(|cursor| [cursor, &[0]].concat()).unwrap_or_default()
}
