//! Finds the events that are next in line, as [`Exchange`] describes, and takes them.

use rusqlite::{Connection, Result, Row};

use super::changes::{Found, apply, apply_to};
use super::rows::{event_row, query};
use crate::store::drivers::{Exchange, Exchanged, LOOK_AHEAD};

const CLAIMED: &str = "
    SELECT coalesce(note, key), position FROM fiscalhook_events INDEXED BY fiscalhook_events_queued
    WHERE namespace = ?1 AND body IS NOT NULL AND state < 2 AND state = 1 AND token = ?2";

/// The first account from `?3` on, and whether it has a note that is ready.
const NEXT_ACCOUNT: &str = "
    SELECT account, ready_at <= ?4 FROM fiscalhook_queue INDEXED BY fiscalhook_queue_account
    WHERE namespace = ?1 AND provider = ?2 AND account >= ?3 ORDER BY account, ready_at LIMIT 1";

// These two have no LIMIT: SQLite finds each row only when it is asked for.
const READY_IN_ACCOUNT: &str = "
    SELECT key, position FROM fiscalhook_queue INDEXED BY fiscalhook_queue_account
    WHERE namespace = ?1 AND provider = ?2 AND ready_at <= ?3 AND account = ?4
    ORDER BY ready_at, position";
const READY: &str = "
    SELECT key, position FROM fiscalhook_queue INDEXED BY fiscalhook_queue_ready
    WHERE namespace = ?1 AND provider = ?2 AND ready_at <= ?3 ORDER BY ready_at, position";

const OLDEST_ACCOUNT: &str = "
    SELECT account FROM fiscalhook_queue INDEXED BY fiscalhook_queue_ready
    WHERE namespace = ?1 AND provider = ?2 AND ready_at <= ?3 ORDER BY ready_at, position LIMIT 1";

/// Due events of the note `?1` may be among its versions below `?2`, or among the first to fall due.
const EARLIER: [&str; 2] = [
    "SELECT version, due_at, position, state FROM fiscalhook_events INDEXED BY fiscalhook_events_unfinished
     WHERE note = ?1 AND body IS NOT NULL AND state < 3 AND version < ?2 ORDER BY version",
    "SELECT version, due_at, position, state FROM fiscalhook_events INDEXED BY fiscalhook_events_of_note
     WHERE coalesce(note, key) = ?1 AND body IS NOT NULL AND state < 2 AND ?2 IS NOT NULL
     ORDER BY due_at, position",
];

const EVENT: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum, iif(is_query, kind, NULL),
        position, state, token, attempts, due_at, expires_at, 1, put_off_at, ending
    FROM fiscalhook_events WHERE position = ?";

/// A note's key in the queue, and the position of one of its events.
type Pick = (Vec<u8>, i64);

pub fn exchange(db: &Connection, exchange: &Exchange<'_>, now: i64) -> Result<Exchanged> {
    let endings = exchange.endings.iter().map(|it| apply(db, it, now)).collect::<Result<_>>()?;
    let mut search = Search { db, exchange, now, picks: Vec::new() };
    search.pick_claimed()?;
    let claimed = search.picks.len();
    let next_account = search.pick_by_account()?;
    search.pick_ready(None, search.free_slots())?;

    let (mut rows, mut records) = (Vec::new(), Vec::new());
    for (place, (note, first)) in search.picks.iter().enumerate() {
        let position = if place < claimed { *first } else { lowest_due(db, note, *first, now)? };
        let read = |row: &Row<'_>| Ok((event_row(row)?, Found::read(row, 11)?));
        let (row, found) = db.prepare_cached(EVENT)?.query_row([position], read)?;
        rows.push((row, found.1.token));
        records.push(found);
    }
    let take = |(take, found)| apply_to(db, &take, Some(found), now).map(|it| (take, it));
    let taken = exchange.takes(rows).into_iter().zip(records).map(take).collect::<Result<_>>()?;
    Ok(Exchanged { endings, taken, next_account })
}

struct Search<'a> {
    db: &'a Connection,
    exchange: &'a Exchange<'a>,
    now: i64,
    picks: Vec<Pick>,
}

impl<'a> Search<'a> {
    fn pick_claimed(&mut self) -> Result<()> {
        let (namespace, _) = self.owner();
        for token in self.exchange.tokens.iter().filter(|_| self.exchange.is_repeat) {
            self.picks.extend(query(self.db, CLAIMED, (namespace, token), pick)?.pop());
        }
        Ok(())
    }

    /// Gives the account at which the next exchange starts.
    fn pick_by_account(&mut self) -> Result<Option<Vec<u8>>> {
        let ((namespace, provider), slots) = (self.owner(), self.free_slots());
        let first = match self.exchange.first_account {
            Some(first) => Some(first.to_vec()),
            None => {
                query(self.db, OLDEST_ACCOUNT, (namespace, provider, self.now), |row| row.get(0))?
                    .pop()
            }
        };
        let Some(first) = first else { return Ok(None) };
        let (mut from, mut has_wrapped, mut ready) = (first.clone(), false, Vec::new());
        for _ in 0..LOOK_AHEAD {
            if ready.len() == slots {
                break;
            }
            let read = |row: &Row<'_>| Ok((row.get::<_, Vec<u8>>(0)?, row.get::<_, bool>(1)?));
            let next =
                query(self.db, NEXT_ACCOUNT, (namespace, provider, &from, self.now), read)?.pop();
            match next.filter(|(account, _)| !has_wrapped || *account < first) {
                Some((account, is_ready)) => {
                    from = [&account[..], &[0]].concat();
                    ready.extend(is_ready.then_some(account));
                }
                None if has_wrapped => break,
                None => (from, has_wrapped) = (Vec::new(), true),
            }
        }
        for account in &ready {
            self.pick_ready(Some(account), slots / ready.len())?;
        }
        Ok(Some(from))
    }

    fn pick_ready(&mut self, account: Option<&[u8]>, count: usize) -> Result<()> {
        let ((namespace, provider), enough) = (self.owner(), self.picks.len() + count);
        let mut statement = self.db.prepare_cached(account.map_or(READY, |_| READY_IN_ACCOUNT))?;
        let mut rows = match account {
            Some(account) => statement.query((namespace, provider, self.now, account))?,
            None => statement.query((namespace, provider, self.now))?,
        };
        while self.picks.len() < enough
            && let Some(row) = rows.next()?
        {
            let (note, position) = pick(row)?;
            if !self.exchange.busy.contains(&note) && self.picks.iter().all(|it| it.0 != note) {
                self.picks.push((note, position));
            }
        }
        Ok(())
    }

    fn free_slots(&self) -> usize {
        self.exchange.tokens.len() - self.picks.len()
    }

    fn owner(&self) -> (&'a str, &'a str) {
        (&self.exchange.ledger.namespace, self.exchange.provider.as_str())
    }
}

fn pick(row: &Row<'_>) -> Result<Pick> {
    Ok((row.get(0)?, row.get(1)?))
}

/// The position of the event to hand out, given that of the note's event that fell due first.
fn lowest_due(db: &Connection, note: &[u8], first: i64, now: i64) -> Result<i64> {
    let version = "SELECT version FROM fiscalhook_events WHERE position = ?";
    let version: Option<i64> = db.prepare_cached(version)?.query_row([first], |row| row.get(0))?;
    let Some(version) = version else { return Ok(first) };
    let mut lowest = (version, i64::MIN, first);
    for earlier in EARLIER {
        let mut statement = db.prepare_cached(earlier)?;
        let mut rows_read = 0;
        for row in statement.query_map((note, version), |row| row.try_into())?.take(LOOK_AHEAD) {
            rows_read += 1;
            if let (Some(version), due_at, position, 0_i64 | 1) = row?
                && due_at <= now
            {
                lowest = lowest.min((version, due_at, position));
            }
        }
        // Nothing was left unread.
        if rows_read < LOOK_AHEAD {
            break;
        }
    }
    Ok(lowest.2)
}
