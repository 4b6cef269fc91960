//! Applies a request. One writer runs at a time, so it simply reads, decides and writes.

use rusqlite::{Connection, Result, Row, params};

use super::rows::{execute, numbers, query};
use crate::store::policy::{Decision, Request, decide};
use crate::store::record::{NoteRecord, Record, Snapshot};
use crate::store::row::checksum;

const READ_RECORD: &str = "
    SELECT position, state, token, attempts, due_at, expires_at, body IS NOT NULL, put_off_at, ending
    FROM fiscalhook_events WHERE key = ?";
const READ_NOTE: &str =
    "SELECT mark, token, held_until, expires_at FROM fiscalhook_notes WHERE key = ?";

const INSERT_RECORD: &str = "
    INSERT INTO fiscalhook_events (
        key, state, token, attempts, due_at, expires_at, received_at, namespace, provider, note,
        version, signed_at, account, id, type, ref, body, checksum, put_off_at, ending, kind,
        is_query, note_id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
const UPDATE_RECORD: &str = "
    UPDATE fiscalhook_events SET state = ?, token = ?, attempts = ?, due_at = ?, expires_at = ?,
        put_off_at = ?, ending = ?, last_error = coalesce(?, last_error)
    WHERE position = ?";
const DELETE_RECORD: &str = "DELETE FROM fiscalhook_events WHERE position = ?";

// An upsert or a REPLACE would first copy each page that it changes, in case it fails.
const INSERT_NOTE: &str = "INSERT INTO fiscalhook_notes VALUES (?1, ?2, ?3, ?4, ?5)";
const UPDATE_NOTE: &str = "
    UPDATE fiscalhook_notes SET mark = ?2, token = ?3, held_until = ?4, expires_at = ?5
    WHERE key = ?1";

/// A record, and the position of its row.
pub struct Found(i64, pub Record);

impl Found {
    /// Reads the columns of [`READ_RECORD`], starting at `first`.
    pub fn read(row: &Row<'_>, first: usize) -> Result<Self> {
        Ok(Self(row.get(first)?, Record::from_numbers(numbers(row, first + 1)?)))
    }
}

pub fn apply(db: &Connection, request: &Request, now: i64) -> Result<Decision> {
    let found = query(db, READ_RECORD, [&request.key], |row| Found::read(row, 0))?.pop();
    apply_to(db, request, found, now)
}

pub fn apply_to(
    db: &Connection,
    request: &Request,
    found: Option<Found>,
    now: i64,
) -> Result<Decision> {
    let (position, record) = found.map(|Found(position, record)| (position, record)).unzip();
    let (note, reached) = (read_note(db, &request.note_key)?, read_note(db, &request.state_key)?);
    let before = Snapshot { record, note, reached };
    let decision = decide(request, before, now);

    if position.is_some() && (decision.replace || decision.after.record.is_none()) {
        execute(db, DELETE_RECORD, [position])?;
    }
    match decision.after.record {
        Some(record) if decision.replace => insert(db, request, record, now)?,
        Some(record) if Some(record) != before.record => {
            let [state, token, attempts, due_at, expires_at, _, put_off_at, ending] =
                record.to_numbers();
            let error = decision.error.as_deref();
            execute(
                db,
                UPDATE_RECORD,
                (state, token, attempts, due_at, expires_at, put_off_at, ending, error, position),
            )?;
        }
        _ => {}
    }
    write_note(db, &request.note_key, note, decision.after.note)?;
    write_note(db, &request.state_key, reached, decision.after.reached)?;
    Ok(decision)
}

fn read_note(db: &Connection, key: &Option<Vec<u8>>) -> Result<Option<NoteRecord>> {
    let Some(key) = key else { return Ok(None) };
    Ok(query(db, READ_NOTE, [key], |row| numbers(row, 0))?.pop().map(NoteRecord::from_numbers))
}

fn write_note(
    db: &Connection,
    key: &Option<Vec<u8>>,
    before: Option<NoteRecord>,
    after: Option<NoteRecord>,
) -> Result<()> {
    let Some(note) = after.filter(|_| after != before) else { return Ok(()) };
    let [mark, token, held_until, expires_at] = note.to_numbers();
    let write = if before.is_none() { INSERT_NOTE } else { UPDATE_NOTE };
    execute(db, write, (key, mark, token, held_until, expires_at))
}

fn insert(db: &Connection, request: &Request, record: Record, now: i64) -> Result<()> {
    let [state, token, attempts, due_at, expires_at, _, put_off_at, ending] = record.to_numbers();
    let event = &request.event;
    let account = event.account().unwrap_or_default().as_bytes();
    let body = record.has_body.then(|| event.body());
    let values = params![
        request.key,
        state,
        token,
        attempts,
        due_at,
        expires_at,
        now,
        &*request.namespace,
        event.provider().as_str(),
        request.note_key,
        request.queue_version(),
        event.signed_at().as_millisecond(),
        account,
        event.id().as_bytes(),
        event.r#type().as_bytes(),
        event.r#ref().map(str::as_bytes),
        body,
        body.map(|body| checksum(account, body)),
        put_off_at,
        ending,
        event.kind().as_str(),
        event.is_query(),
        event.id_for_history().map(str::as_bytes),
    ];
    execute(db, INSERT_RECORD, values)
}
