//! A worker's exchange: one transaction, usually in four round trips. They read the endings, write
//! them and pick the next notes, read those, and write their claims.

use std::collections::BTreeSet;
use std::mem;

use super::circle::Circle;
use super::counts::CountChanges;
use super::reading::Reading;
use super::stage::Stage;
use super::writing::write;
use crate::db::mysql::{Connection, Fault, Hex, NOW, Results, Script, list};
use crate::store::drivers::{Exchange, Exchanged, LOOK_AHEAD};
use crate::store::row::EventRow;

/// A note's key in the queue, and the position of one of its events.
type Pick = (Vec<u8>, i64);

pub async fn exchange(
    db: &mut Connection,
    exchange: &Exchange<'_>,
    is_repeat: bool,
) -> Result<Exchanged, Fault> {
    let Exchange { endings, ledger, provider, tokens, .. } = exchange;
    let namespace = Hex(&*ledger.namespace);
    let owner = format!("namespace = {namespace} AND provider = {}", Hex(provider.as_str()));
    let (reading, mut circle) = (Reading::of_requests(endings), Circle::new(exchange, &owner));
    let mut script = Script::default();
    // A repeat waits here until the first call has committed or rolled back.
    script.add(db.lock(&BTreeSet::from_iter(tokens.iter().map(|token| token.to_be_bytes()))));
    reading.ask(db, &mut script);
    circle.ask(&mut script);
    if is_repeat {
        script.add(format!(
            "SELECT queue_key, position FROM fiscalhook_events FORCE INDEX (queued) \
             WHERE queued_in = {namespace} AND state = 1 AND token IN ({})",
            list(*tokens)
        ));
    }
    let mut results = db.begin(script).await?;
    results.locked()?;
    let (mut ended, _) = reading.finish(db, &mut results).await?;
    circle.finish(db, &mut results).await?;
    let claimed = Vec::from_iter(results.rows().map(|mut row| (row.bytes(), row.number())));

    let decisions = endings.iter().map(|request| ended.apply(request)).collect();
    let mut search =
        Search { db, exchange, owner: &owner, script: Script::default(), picks: claimed };
    let mut counts = CountChanges::default();
    write(&ended, &mut search.script, &mut counts);
    let may_find_more = !circle.is_idle() || !endings.is_empty();
    let (mut stage, rows) = search.find(&circle.ready, may_find_more).await?;

    let last_tokens = stage.events.iter().map(|event| event.record.map_or(0, |it| it.token));
    let takes = exchange.takes(rows.into_iter().zip(last_tokens).collect());
    let taken = Vec::from_iter(takes.into_iter().map(|take| {
        let decision = stage.apply(&take);
        (take, decision)
    }));
    let mut script = search.script;
    write(&stage, &mut script, &mut counts);
    counts.write(&mut script);
    db.commit(script).await?;
    Ok(Exchanged { endings: decisions, taken, next_account: circle.next_account() })
}

struct Search<'a> {
    db: &'a mut Connection,
    exchange: &'a Exchange<'a>,
    owner: &'a str,
    /// Writes that go with the next round trip.
    script: Script,
    picks: Vec<Pick>,
}

impl Search<'_> {
    /// Locks and reads the events that are next in line. It passes over the notes that other
    /// transactions have locked.
    async fn find(
        &mut self,
        accounts: &[i64],
        may_find_more: bool,
    ) -> Result<(Stage, Vec<EventRow>), Fault> {
        let accounts = &accounts[..accounts.len().min(self.free_slots())];
        if !accounts.is_empty() {
            let share = self.free_slots() / accounts.len();
            for account in accounts {
                self.ask_for("of_account", &format!(" AND account = {account}"), share);
            }
            self.pick().await?;
        }
        loop {
            if may_find_more && self.free_slots() > 0 {
                self.ask_for("ready", "", self.free_slots());
                self.pick().await?;
            }
            if self.picks.is_empty() {
                return Ok(Default::default());
            }
            let reading = Reading::of_picks(&self.picks);
            reading.ask(self.db, &mut self.script);
            let mut results = self.run().await?;
            let (mut stage, rows) = reading.finish(self.db, &mut results).await?;
            if rows.len() == self.picks.len() {
                let rows = in_order(&self.picks, &mut stage, rows);
                return Ok((stage, rows));
            }
            // An event has gone since its row of the queue was written or read. That row is mended.
            let found = Vec::from_iter(stage.events.iter().flat_map(|event| &event.stored));
            self.picks.retain(|(_, position)| found.iter().any(|it| it.position == *position));
            write(&stage, &mut self.script, &mut CountChanges::default());
        }
    }

    /// The last column is the picked event's version, if its note has an unfinished lower one.
    fn ask_for(&mut self, index: &str, condition: &str, count: usize) {
        let passed = self.exchange.busy.iter().chain(self.picks.iter().map(|(key, _)| key));
        let passed = match list(passed.map(Hex)).as_str() {
            "NULL" => String::new(),
            keys => format!(" AND `key` NOT IN ({keys})"),
        };
        self.script.add(format!(
            "SELECT `key`, position, (\
                 SELECT version FROM fiscalhook_events WHERE position = queue.position AND version > (\
                     SELECT sort_version FROM fiscalhook_events FORCE INDEX (unfinished) \
                     WHERE unfinished_note = queue.key ORDER BY unfinished_note, sort_version LIMIT 1)\
                 ) AS version \
             FROM fiscalhook_queue AS queue FORCE INDEX ({index}) \
             WHERE {}{condition} AND ready_at <= {NOW}{passed} AND {} \
             ORDER BY ready_at, position LIMIT {count}",
            self.owner,
            self.db.try_lock("`key`"),
        ));
    }

    /// Takes the answers to [`ask_for`](Self::ask_for), and gives each note's turn to its lowest due
    /// version.
    async fn pick(&mut self) -> Result<(), Fault> {
        let mut out_of_order = Vec::new();
        for mut row in self.run().await?.flatten() {
            let (key, position) = (row.bytes(), row.number());
            if let Some(version) = row.optional_number() {
                self.script.add(lowest_due(&key, version));
                out_of_order.push(self.picks.len());
            }
            self.picks.push((key, position));
        }
        let mut results = self.run().await?;
        for place in out_of_order {
            if let Some(position) = results.row().optional_number() {
                self.picks[place].1 = position;
            }
        }
        Ok(())
    }

    async fn run(&mut self) -> Result<Results, Fault> {
        self.db.run(mem::take(&mut self.script)).await
    }

    fn free_slots(&self) -> usize {
        self.exchange.tokens.len().saturating_sub(self.picks.len())
    }
}

/// Due events of a note may be among its versions below this one, or among the first to fall due.
fn lowest_due(note: &[u8], version: i64) -> String {
    let (note, columns) = (Hex(note), "version, due_at, position, state FROM fiscalhook_events");
    format!(
        "SELECT position FROM (\
             (SELECT {columns} FORCE INDEX (unfinished) \
              WHERE unfinished_note = {note} AND sort_version < {version} \
              ORDER BY sort_version LIMIT {LOOK_AHEAD}) \
             UNION ALL \
             (SELECT {columns} FORCE INDEX (of_note) WHERE queue_key = {note} \
              ORDER BY due_at, position LIMIT {LOOK_AHEAD})) AS other \
         WHERE version < {version} AND state IN (0, 1) AND due_at <= {NOW} \
         ORDER BY version, due_at, position LIMIT 1"
    )
}

/// Puts a stage's events and their rows in the order in which they were picked.
fn in_order(picks: &[Pick], stage: &mut Stage, rows: Vec<EventRow>) -> Vec<EventRow> {
    let mut events = Vec::from_iter(stage.events.drain(..).zip(rows));
    events.sort_by_key(|(event, _)| {
        let position = event.stored.as_ref().map(|stored| stored.position);
        picks.iter().position(|pick| Some(pick.1) == position)
    });
    let rows;
    (stage.events, rows) = events.into_iter().unzip();
    rows
}
