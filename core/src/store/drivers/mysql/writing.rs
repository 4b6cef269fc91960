//! Writes what has changed on a stage, with one statement for each kind of change.

use super::counts::CountChanges;
use super::stage::{QueueRow, Stage, StagedEvent, Stored};
use crate::db::mysql::{Hex, Nullable, Script, list};
use crate::store::policy::Request;
use crate::store::record::Record;
use crate::store::row::checksum;

/// Bounds an UPDATE's text, in which each row may have an error of 8 KB.
const ROWS_AN_UPDATE: usize = 32;

const INSERT: &str = "INSERT INTO fiscalhook_events (\
    `key`, state, token, attempts, due_at, expires_at, put_off_at, received_at, namespace, provider, \
    note, version, signed_at, checksum, account, id, type, ref, last_error, body, \
    ending, kind, is_query, note_id) VALUES ";

pub fn write(stage: &Stage, script: &mut Script, counts: &mut CountChanges) {
    let (mut deleted, mut inserted, mut updated) = (Vec::new(), Vec::new(), Vec::new());
    for event in &stage.events {
        if let Some(stored) = &event.stored {
            counts.add(&stored.namespace, stored.record, -1, stage.now);
            deleted.extend(event.kept().is_none().then_some(stored.position));
        }
        match (event.record, &event.replacement, &event.stored) {
            (Some(record), Some(request), _) => {
                counts.add(request.namespace.as_bytes(), record, 1, stage.now);
                inserted.push(values(event, request, record, stage.now));
            }
            (Some(record), None, Some(stored)) => {
                counts.add(&stored.namespace, record, 1, stage.now);
                updated.extend((record != stored.record).then_some((event, stored, record)));
            }
            _ => {}
        }
    }
    delete(script, "fiscalhook_events", "position", deleted);
    script.add_rows(INSERT, inserted, "");
    for rows in updated.chunks(ROWS_AN_UPDATE) {
        script.add(update(rows));
    }

    let changed = stage.notes.iter().filter(|(_, (before, after))| *before != Some(*after));
    let notes =
        changed.map(|(key, (_, note))| format!("({},{})", Hex(key), list(note.to_numbers())));
    let start =
        "REPLACE INTO fiscalhook_notes (`key`, mark, token, held_until, expires_at) VALUES ";
    script.add_rows(start, notes, "");
    write_queue(stage, script);
}

/// Only this form of DELETE takes an index. A scan would wait for other transactions' rows.
fn delete(script: &mut Script, table: &str, column: &str, values: Vec<impl std::fmt::Display>) {
    let start = format!("DELETE {table} FROM {table} FORCE INDEX (PRIMARY) WHERE {column} IN (");
    script.add_rows(&start, values, ")");
}

fn values(staged: &StagedEvent, request: &Request, record: Record, now: i64) -> String {
    let [state, token, attempts, due_at, expires_at, _, put_off_at, ending] = record.to_numbers();
    let event = &request.event;
    let account = event.account().unwrap_or_default().as_bytes();
    let body = record.has_body.then(|| event.body());
    format!(
        "({},{state},{token},{attempts},{due_at},{expires_at},{put_off_at},{now},{},{},{},{},{},{},\
         {},{},{},{},{},{},{ending},{},{},{})",
        Hex(&request.key),
        Hex(&*request.namespace),
        Hex(event.provider().as_str()),
        Nullable(request.note_key.as_ref().map(Hex)),
        Nullable(request.queue_version()),
        event.signed_at().as_millisecond(),
        Nullable(body.map(|body| checksum(account, body))),
        Hex(account),
        Hex(event.id()),
        Hex(event.r#type()),
        Nullable(event.r#ref().map(Hex)),
        Nullable(staged.error.as_deref().map(Hex)),
        Nullable(body.map(Hex)),
        Hex(event.kind().as_str()),
        u8::from(event.is_query()),
        Nullable(event.id_for_history().map(Hex)),
    )
}

fn update(rows: &[(&StagedEvent, &Stored, Record)]) -> String {
    let columns = [
        (0, "state"),
        (1, "token"),
        (2, "attempts"),
        (3, "due_at"),
        (4, "expires_at"),
        (6, "put_off_at"),
        (7, "ending"),
    ];
    let mut changes = Vec::new();
    for (place, column) in columns {
        let number = |record: &Record| record.to_numbers()[place];
        let first = number(&rows[0].2);
        // The state is always written, since the stored one may be a number that means nothing.
        if column != "state" && rows.iter().all(|(_, it, new)| number(&it.record) == number(new)) {
            continue;
        }
        let others = rows.iter().filter(|(.., record)| number(record) != first);
        let cases = others.map(|(_, stored, record)| (stored.position, number(record).to_string()));
        changes.push(format!("{column} = {}", by_position(cases, &first.to_string())));
    }
    let errors = rows.iter().filter_map(|(event, stored, _)| {
        Some((stored.position, Hex(event.error.as_deref()?).to_string()))
    });
    changes.push(format!("last_error = {}", by_position(errors, "last_error")));
    format!(
        "UPDATE fiscalhook_events FORCE INDEX (PRIMARY) SET {} WHERE position IN ({})",
        changes.join(", "),
        list(rows.iter().map(|(_, stored, _)| stored.position))
    )
}

fn by_position(cases: impl Iterator<Item = (i64, String)>, otherwise: &str) -> String {
    let cases = cases.map(|(position, value)| format!(" WHEN {position} THEN {value}"));
    match String::from_iter(cases) {
        cases if cases.is_empty() => otherwise.into(),
        cases => format!("CASE position{cases} ELSE {otherwise} END"),
    }
}

/// Works each note's row out again, whether or not a request changed it. So a stale row heals.
fn write_queue(stage: &Stage, script: &mut Script) {
    let (mut emptied, mut rows) = (Vec::new(), Vec::new());
    for (key, row) in &stage.queue {
        let staged = stage.events.iter().filter_map(|event| {
            let (_, due_at) = event.queued().filter(|(queue_key, _)| queue_key == key)?;
            Some((due_at, event.kept().map_or(i64::MAX, |stored| stored.position), Some(event)))
        });
        let rest = row.rest.map(|(due_at, position)| (due_at, position, None));
        let Some((due_at, position, event)) = staged.chain(rest).min_by_key(|it| (it.0, it.1))
        else {
            emptied.extend(row.stored.map(|_| Hex(key)));
            continue;
        };
        let ready_at = due_at.max(stage.notes.get(key).map_or(0, |(_, note)| note.held_until));
        if row.stored == Some((ready_at, position)) {
            continue;
        }
        let position = match event.filter(|event| event.kept().is_none()) {
            Some(new) => {
                format!("(SELECT position FROM fiscalhook_events WHERE `key` = {})", Hex(&new.key))
            }
            None => position.to_string(),
        };
        let QueueRow { namespace, provider, account, .. } = row;
        let [key, namespace, provider] = [key, namespace, provider].map(Hex);
        rows.push(format!("({key},{namespace},{provider},{account},{ready_at},{position})"));
    }
    delete(script, "fiscalhook_queue", "`key`", emptied);
    let start = "REPLACE INTO fiscalhook_queue \
                 (`key`, namespace, provider, account, ready_at, position) VALUES ";
    script.add_rows(start, rows, "");
}
