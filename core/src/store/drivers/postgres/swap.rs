//! Sends conditional writes to `fiscalhook_swap_3`.

use std::ops::RangeInclusive;

use futures_util::future::try_join3;
use serde::Serialize;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::rows::{Parameter, execute, get};
use crate::db::postgres::{BEGIN, Fault};
use crate::db::unavailable;
use crate::store::drivers::optimistic::{Swap, Swapped, snapshot};
use crate::store::policy::Decision;
use crate::store::record::{NoteRecord, Record};
use crate::store::row::checksum;

/// It does nothing, and returns no row, without the settings that [`BEGIN`] gives a transaction.
const SWAP: &str = "
    SELECT * FROM fiscalhook_swap_3($1, $2::json, $3, $4, $5)
    WHERE current_setting('transaction_isolation') = 'read committed'
        AND current_setting('synchronous_commit') <> 'off'";

/// Swaps in a transaction of its own. On a server with the default settings that is one statement,
/// since waiting for the replies to `BEGIN` and `COMMIT` can take as long as the write.
pub async fn swap_and_commit(
    client: &Client,
    swaps: &[Swap<'_>],
    valid: &RangeInclusive<i64>,
) -> Result<Vec<Swapped>, Fault> {
    let answers = swap(client, swaps, valid).await?;
    if !answers.is_empty() {
        return Ok(answers);
    }
    let (begin, commit) = (execute(client, BEGIN), execute(client, "COMMIT"));
    Ok(try_join3(begin, swap(client, swaps, valid), commit).await?.1)
}

pub async fn swap(
    client: &Client,
    swaps: &[Swap<'_>],
    valid: &RangeInclusive<i64>,
) -> Result<Vec<Swapped>, Fault> {
    let mut bodies = Vec::new();
    let changes = swaps.iter().enumerate().map(|(place, swap)| {
        let must_wait = swaps[..place].iter().any(|earlier| are_rivals(earlier, swap));
        Change::new(swap, must_wait, &mut bodies)
    });
    let changes = serde_json::to_string(&Vec::from_iter(changes)).map_err(unavailable)?;
    // Every process takes its locks in one order, so two batches cannot deadlock.
    let mut locks: Vec<_> = swaps.iter().map(lock).collect();
    locks.sort_unstable();
    let parameters: [Parameter<'_>; 5] = [
        (&locks, Type::INT8_ARRAY),
        (&changes, Type::TEXT),
        (&bodies, Type::BYTEA_ARRAY),
        (valid.start(), Type::INT8),
        (valid.end(), Type::INT8),
    ];
    let answer = |row| {
        let found = snapshot([get(&row, 2)?, get(&row, 3)?, get(&row, 4)?])?;
        Ok(Swapped { applied: get(&row, 0)?, now: get(&row, 1)?, found })
    };
    client.query_typed(SWAP, &parameters).await?.into_iter().map(answer).collect()
}

/// The advisory lock that every writer of a note takes.
fn lock(swap: &Swap<'_>) -> i64 {
    swap.request.queue_key().first_chunk().copied().map_or(0, i64::from_be_bytes)
}

/// A batch is compared as a whole before any of it is written. So a swap must wait for another round
/// if it reads what an earlier one writes, or writes what that one reads.
fn are_rivals(one: &Swap<'_>, other: &Swap<'_>) -> bool {
    let writes_note = |Swap { seen, decision: Decision { after, .. }, .. }: &Swap<'_>| {
        (seen.note, seen.reached) != (after.note, after.reached)
    };
    one.request.key == other.request.key
        || one.request.queue_key() == other.request.queue_key()
            && (writes_note(one) || writes_note(other))
}

/// A `fiscalhook_change`.
#[derive(Serialize)]
struct Change<'a> {
    must_wait: bool,
    key: String,
    note: Option<String>,
    seen_record: Option<[i64; 8]>,
    seen_note: Option<[i64; 4]>,
    new_record: Option<[i64; 8]>,
    new_note: Option<[i64; 4]>,
    /// As bytes, because the database's encoding may lack some of its characters.
    last_error: Option<String>,
    state_key: Option<String>,
    seen_reached: Option<[i64; 4]>,
    new_reached: Option<[i64; 4]>,
    #[serde(flatten)]
    replacement: Option<Replacement<'a>>,
}

#[derive(Serialize)]
struct Replacement<'a> {
    namespace: &'a str,
    provider: &'a str,
    version: Option<i64>,
    signed_at: i64,
    account: String,
    id: String,
    r#type: String,
    r#ref: Option<String>,
    /// A place in the array of bodies, from 1. Bodies travel there as plain bytes.
    body: Option<usize>,
    checksum: Option<i64>,
    kind: &'a str,
    is_query: bool,
    note_id: Option<String>,
}

impl<'a> Change<'a> {
    fn new(swap: &'a Swap<'_>, must_wait: bool, bodies: &mut Vec<&'a [u8]>) -> Self {
        let Swap { request, seen, decision } = swap;
        let event = &request.event;
        let account = event.account().unwrap_or_default();
        let replacement =
            decision.after.record.filter(|_| decision.replace).map(|record| Replacement {
                namespace: &request.namespace,
                provider: event.provider().as_str(),
                version: request.queue_version(),
                signed_at: event.signed_at().as_millisecond(),
                account: bytea(account),
                id: bytea(event.id()),
                r#type: bytea(event.r#type()),
                r#ref: event.r#ref().map(bytea),
                body: record.has_body.then(|| {
                    bodies.push(event.body());
                    bodies.len()
                }),
                checksum: record.has_body.then(|| checksum(account.as_bytes(), event.body())),
                kind: event.kind().as_str(),
                is_query: event.is_query(),
                note_id: event.id_for_history().map(bytea),
            });
        Self {
            must_wait,
            key: bytea(&request.key),
            note: request.note_key.as_ref().map(bytea),
            seen_record: seen.record.map(Record::to_numbers),
            seen_note: seen.note.map(NoteRecord::to_numbers),
            new_record: decision.after.record.map(Record::to_numbers),
            new_note: decision.after.note.map(NoteRecord::to_numbers),
            last_error: decision.error.as_deref().map(bytea),
            state_key: request.state_key.as_ref().map(bytea),
            seen_reached: seen.reached.map(NoteRecord::to_numbers),
            new_reached: decision.after.reached.map(NoteRecord::to_numbers),
            replacement,
        }
    }
}

fn bytea(bytes: impl AsRef<[u8]>) -> String {
    format!("\\x{}", hex::encode(bytes))
}
