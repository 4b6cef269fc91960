//! The queries and rows that SQLite and PostgreSQL have in common.
//!
//! In the statements, `state < 2` is waiting or held, and `state < 3` is not finished. SQLite
//! numbers each `$n` by its first appearance, so a query must bring them in in order.

use std::time::Duration;

use super::damaged;
use crate::store::{Counts, Entry, EntryState};
use crate::{Event, Result, Timestamp};

/// Takes the time, the namespace, and a filter's state, type, ref, id, position and limit. An
/// event whose lease has run out shows as waiting.
pub(super) const LIST: &str = "
    SELECT * FROM (
        SELECT provider, account, signed_at, body,
               CASE WHEN state = 1 AND due_at <= $1 THEN 0 ELSE state END AS shown,
               attempts, last_error, received_at, due_at, position, type, ref, id
        FROM fiscalhook_events
        WHERE namespace = $2 AND body IS NOT NULL AND (state < 3 OR expires_at > $1)
    ) AS entries
    WHERE ($3 IS NULL OR shown = $3) AND ($4 IS NULL OR type = $4) AND ($5 IS NULL OR ref = $5)
      AND ($6 IS NULL OR id = $6) AND position > $7
    ORDER BY position LIMIT $8";

/// Takes the time and the namespace. Gives each state, its count and the age of its oldest event.
pub(super) const COUNTS: &str = "
    SELECT CASE WHEN state = 1 AND due_at <= $1 THEN 0 ELSE state END AS shown,
           count(*), $1 - min(received_at)
    FROM fiscalhook_events
    WHERE namespace = $2 AND body IS NOT NULL AND (state < 3 OR expires_at > $1)
    GROUP BY shown";

/// A row of either database.
pub(super) trait Row {
    fn number(&self, column: usize) -> Result<i64>;
    fn bytes(&self, column: usize) -> Result<&[u8]>;
    fn text(&self, column: usize) -> Result<Option<&str>>;
}

/// Reads the first four columns: provider, account, signed_at and body.
pub(super) fn event(row: &impl Row) -> Result<Event> {
    let provider = row.text(0)?.unwrap_or_default().parse().map_err(damaged)?;
    let account = std::str::from_utf8(row.bytes(1)?).map_err(damaged)?;
    let event = Event::parse(provider, row.bytes(3)?, time(row.number(2)?)?).map_err(damaged)?;
    Ok(event.with_account(Some(account)))
}

/// Reads a row of [`LIST`].
pub(super) fn entry(row: &impl Row) -> Result<Entry> {
    let state = state(row.number(4)?)?;
    let is_queued = matches!(state, EntryState::Waiting | EntryState::Held);
    Ok(Entry {
        event: event(row)?,
        state,
        attempts: row.number(5)? as u32,
        last_error: row.text(6)?.map(String::from),
        received_at: time(row.number(7)?)?,
        due_at: is_queued.then_some(time(row.number(8)?)?),
        position: row.number(9)?,
    })
}

/// Adds a row of [`COUNTS`].
pub(super) fn count(counts: &mut Counts, row: &impl Row) -> Result<()> {
    let slot = match state(row.number(0)?)? {
        EntryState::Waiting => {
            counts.oldest_waiting_age = Some(Duration::from_millis(row.number(2)?.max(0) as u64));
            &mut counts.waiting
        }
        EntryState::Held => &mut counts.held,
        EntryState::Dead => &mut counts.dead,
        EntryState::Done => &mut counts.done,
        EntryState::Unmatched => &mut counts.unmatched,
    };
    *slot = row.number(1)? as u64;
    Ok(())
}

fn state(number: i64) -> Result<EntryState> {
    EntryState::from_number(number).ok_or_else(|| damaged("its state is unknown"))
}

fn time(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(damaged)
}
