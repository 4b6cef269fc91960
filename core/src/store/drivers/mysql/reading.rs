//! Locks some notes, and reads all that a decision about their events depends on.
//!
//! Whoever changes an event, its note or their row of the queue holds the lock that is named after
//! the event's queue key. So plain reads are enough, and they wait for no row.

use std::collections::BTreeSet;

use super::stage::{QueueRow, Stage, StagedEvent, Stored};
use crate::db::mysql::{Connection, Fault, Hex, NOW, Results, Row, Script, list};
use crate::store::policy::Request;
use crate::store::record::{NoteRecord, Record};
use crate::store::row::EventRow;

const RECORD: &str = "`key`, position, namespace, COALESCE(note, `key`), \
    state, token, attempts, due_at, expires_at, body IS NOT NULL, put_off_at, ending";

/// The columns that [`event_row`] reads.
pub const EVENT: &str = "`key`, note, provider, account, id, type, ref, signed_at, body, checksum, \
    IF(is_query, kind, NULL)";

pub struct Reading {
    queue_keys: BTreeSet<Vec<u8>>,
    /// The condition that chooses the events, and the index that serves it.
    chosen: String,
    index: &'static str,
    with_bodies: bool,
}

impl Reading {
    pub fn of_requests(requests: &[Request]) -> Self {
        Self {
            queue_keys: requests.iter().map(|request| request.queue_key().to_vec()).collect(),
            chosen: format!("`key` IN ({})", list(requests.iter().map(|it| Hex(&it.key)))),
            index: "by_key",
            with_bodies: false,
        }
    }

    /// Takes the queue key and the position of each event.
    pub fn of_picks(picks: &[(Vec<u8>, i64)]) -> Self {
        Self {
            queue_keys: picks.iter().map(|(key, _)| key.clone()).collect(),
            chosen: format!("position IN ({})", list(picks.iter().map(|(_, position)| position))),
            index: "PRIMARY",
            with_bodies: true,
        }
    }

    pub fn ask(&self, db: &Connection, script: &mut Script) {
        let Self { queue_keys, chosen, index, with_bodies } = self;
        if queue_keys.is_empty() {
            return;
        }
        let bodies = if *with_bodies { format!(", {EVENT}") } else { String::new() };
        // The records of a note's states are under keys that start with its own.
        let ranges = queue_keys.iter().map(|key| {
            format!("`key` BETWEEN {} AND {}", Hex(key), Hex([key, &[0xff][..]].concat()))
        });
        script.add(db.lock(queue_keys));
        // Read once the locks are held, since the wait for them may have been long.
        script.add(format!("SELECT {NOW} AS now"));
        script.add(format!(
            "SELECT {RECORD}{bodies} FROM fiscalhook_events FORCE INDEX ({index}) WHERE {chosen}"
        ));
        script.add(format!(
            "SELECT `key`, mark, token, held_until, expires_at \
             FROM fiscalhook_notes FORCE INDEX (PRIMARY) WHERE {}",
            Vec::from_iter(ranges).join(" OR ")
        ));
        script.add(format!(
            "SELECT `key`, namespace, provider, account, ready_at, position, (\
                 SELECT CONCAT(due_at, ' ', position) FROM fiscalhook_events FORCE INDEX (of_note) \
                 WHERE queue_key = queue.key AND NOT ({chosen}) \
                 ORDER BY queue_key, due_at, position LIMIT 1) AS rest \
             FROM fiscalhook_queue AS queue FORCE INDEX (PRIMARY) WHERE `key` IN ({})",
            list(queue_keys.iter().map(Hex))
        ));
    }

    /// Takes the answers to [`ask`](Self::ask). For picks, it also gives the row of each of the
    /// stage's events.
    pub async fn finish(
        mut self,
        db: &mut Connection,
        results: &mut Results,
    ) -> Result<(Stage, Vec<EventRow>), Fault> {
        if self.queue_keys.is_empty() {
            return Ok(Default::default());
        }
        let (mut stage, mut rows) = self.read(results)?;
        // An event may be stored under another note than the one that its new copy names.
        while self.lock_more(&stage) {
            let mut script = Script::default();
            self.ask(db, &mut script);
            (stage, rows) = self.read(&mut db.run(script).await?)?;
        }
        db.saw_time(stage.now);
        Ok((stage, rows))
    }

    fn lock_more(&mut self, stage: &Stage) -> bool {
        let known = self.queue_keys.len();
        let stored = stage.events.iter().filter_map(|event| event.stored.as_ref());
        self.queue_keys.extend(stored.map(|stored| stored.queue_key.clone()));
        self.queue_keys.len() > known
    }

    fn read(&self, results: &mut Results) -> Result<(Stage, Vec<EventRow>), Fault> {
        results.locked()?;
        let (mut stage, mut rows) = (Stage::default(), Vec::new());
        stage.now = results.row().number();
        for mut row in results.rows() {
            stage.events.push(staged_event(&mut row));
            rows.extend(self.with_bodies.then(|| event_row(&mut row)));
        }
        for mut row in results.rows() {
            let (key, note) = (row.bytes(), NoteRecord::from_numbers(row.numbers()));
            stage.notes.insert(key, (Some(note), note));
        }
        for mut row in results.rows() {
            stage.queue.insert(row.bytes(), queue_row(&mut row));
        }
        Ok((stage, rows))
    }
}

fn staged_event(row: &mut Row) -> StagedEvent {
    let key = row.bytes();
    let stored = Stored {
        position: row.number(),
        namespace: row.bytes(),
        queue_key: row.bytes(),
        record: Record::from_numbers(row.numbers()),
    };
    StagedEvent { key, record: Some(stored.record), stored: Some(stored), ..Default::default() }
}

fn queue_row(row: &mut Row) -> QueueRow {
    let pair = |text: String| {
        let (due_at, position) = text.split_once(' ')?;
        due_at.parse().ok().zip(position.parse().ok())
    };
    QueueRow {
        namespace: row.bytes(),
        provider: row.bytes(),
        account: row.number(),
        stored: Some((row.number(), row.number())),
        rest: pair(row.text()),
    }
}

pub fn event_row(row: &mut Row) -> EventRow {
    EventRow {
        key: row.bytes(),
        note_key: row.optional_bytes(),
        provider: row.text(),
        account: row.bytes(),
        id: row.bytes(),
        r#type: row.bytes(),
        r#ref: row.optional_bytes(),
        signed_at: row.number(),
        body: row.bytes(),
        checksum: row.optional_number(),
        query_kind: row.optional_text(),
    }
}
