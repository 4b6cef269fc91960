//! Sends conditional writes to `fiscalhook_swap_2`.

use std::ops::RangeInclusive;
use std::slice;

use serde::Serialize;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::rows::{Parameter, get};
use crate::db::postgres::Fault;
use crate::db::unavailable;
use crate::store::drivers::optimistic::{Swap, Swapped, snapshot};
use crate::store::policy::Decision;
use crate::store::record::{NoteRecord, Record};
use crate::store::row::checksum;

/// The swap's decision, if there is a swap and it was applied.
pub async fn swap_one(
    client: &Client,
    one: Option<Swap<'_>>,
    valid: RangeInclusive<i64>,
    wait: bool,
) -> Result<Option<Decision>, Fault> {
    let Some(one) = one else { return Ok(None) };
    let answers = swap(client, slice::from_ref(&one), &valid, wait).await?;
    Ok(answers.iter().any(|answer| answer.applied).then_some(one.decision))
}

pub async fn swap(
    client: &Client,
    swaps: &[Swap<'_>],
    valid: &RangeInclusive<i64>,
    wait: bool,
) -> Result<Vec<Swapped>, Fault> {
    let mut bodies = Vec::new();
    let mut changes: Vec<_> =
        swaps.iter().map(|swap| Change::new(swap, &mut bodies)).enumerate().collect();
    // Every process takes its locks in one order, so two batches cannot deadlock.
    changes.sort_by_key(|(_, change)| change.lock);
    let (places, changes): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
    let changes = serde_json::to_string(&changes).map_err(unavailable)?;
    let parameters: [Parameter<'_>; 5] = [
        (&changes, Type::TEXT),
        (&bodies, Type::BYTEA_ARRAY),
        (valid.start(), Type::INT8),
        (valid.end(), Type::INT8),
        (&wait, Type::BOOL),
    ];
    let query = "SELECT * FROM fiscalhook_swap_2($1::jsonb, $2, $3, $4, $5)";
    let mut rows: Vec<_> =
        places.into_iter().zip(client.query_typed(query, &parameters).await?).collect();
    rows.sort_by_key(|&(place, _)| place);
    let answer = |(_, row)| {
        let found = snapshot([get(&row, 2)?, get(&row, 3)?, get(&row, 4)?])?;
        Ok(Swapped { applied: get(&row, 0)?, now: get(&row, 1)?, found })
    };
    rows.into_iter().map(answer).collect()
}

/// An item of `fiscalhook_swap_2`'s first argument.
#[derive(Serialize)]
struct Change<'a> {
    lock: i64,
    key: String,
    note: Option<String>,
    seen_record: Option<[i64; 6]>,
    seen_note: Option<[i64; 4]>,
    new_record: Option<[i64; 6]>,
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
    /// A place in the second argument, from 1. Bodies travel there as plain bytes.
    body: Option<usize>,
    checksum: Option<i64>,
}

impl<'a> Change<'a> {
    fn new(swap: &'a Swap<'_>, bodies: &mut Vec<&'a [u8]>) -> Self {
        let Swap { request, seen, decision } = swap;
        let event = &request.event;
        let account = event.account().unwrap_or_default();
        let lock = request.note_key.as_ref().unwrap_or(&request.key).first_chunk();
        let replacement =
            decision.after.record.filter(|_| decision.replace).map(|record| Replacement {
                namespace: &request.namespace,
                provider: event.provider().as_str(),
                version: event.version(),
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
            });
        Self {
            lock: lock.copied().map_or(0, i64::from_be_bytes),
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
