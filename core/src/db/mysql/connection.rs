//! One connection and its transactions. Nothing that it starts on the server long outlives its call.

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Instant;

use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::time::timeout_at;

use super::contained::Contained;
use super::{Fault, Results, Row, Script};
use crate::Error;
use crate::db::pool::Pooled;
use crate::db::remote::MAX_SILENCE;
use crate::db::{time_left, timed_out};

/// The time at which a statement started, in Unix milliseconds on the server's clock.
pub(crate) const NOW: &str =
    "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)";

/// After this many seconds without a word from a client that may hold locks, the server hangs up.
pub(super) const FROZEN_AFTER: u32 = 5;

/// A lock's name has at most 64 characters, so it takes only the start of a key.
const LOCK_BYTES: usize = 16;

/// Why a round trip failed.
pub(super) enum Failure {
    Library(mysql_async::Error),
    Other(Fault),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Library(error) => error.into(),
            Failure::Other(fault) => fault,
        }
    }
}

pub(crate) struct Connection {
    client: Contained<Conn>,
    /// That of the call that has this connection.
    pub(super) deadline: Instant,
    pub(super) max_packet: usize,
    /// The session's `wait_timeout` between transactions.
    pub(super) idle_seconds: i64,
    /// Named locks are the whole server's, so their names start with this digest of the database's.
    pub(super) database: i64,
    /// The call's deadline on the server's clock, once that has been read.
    latest_commit: Option<i64>,
    is_idle: bool,
    is_silent: bool,
}

impl Connection {
    pub(super) fn new(client: Contained<Conn>, deadline: Instant) -> Self {
        Self {
            client,
            deadline,
            max_packet: usize::MAX,
            idle_seconds: 0,
            database: 0,
            latest_commit: None,
            is_idle: false,
            is_silent: false,
        }
    }

    /// Begins a transaction with these statements. A query that waits for a lock does not notice
    /// that its client has gone, so it is told to give up by the call's deadline.
    pub async fn begin(&mut self, mut script: Script) -> Result<Results, Fault> {
        let seconds = self.seconds_left();
        let limits = format!(
            "SET wait_timeout = {FROZEN_AFTER}, lock_wait_timeout = {seconds}, \
             innodb_lock_wait_timeout = {seconds}"
        );
        script.0.insert(0, limits);
        self.latest_commit = None;
        self.run(script).await
    }

    /// Runs more statements of the transaction.
    pub async fn run(&mut self, script: Script) -> Result<Results, Fault> {
        Ok(self.try_run(script).await?)
    }

    /// Takes a value of [`NOW`] that has just been read. The commit is then refused past the
    /// deadline: a server that thaws must not grant a claim to a caller who has gone.
    pub fn saw_time(&mut self, now: i64) {
        self.latest_commit = Some(now + time_left(self.deadline).as_millis() as i64);
    }

    /// Runs the transaction's last statements, commits, and lets go of its named locks.
    pub async fn commit(&mut self, mut script: Script) -> Result<Results, Fault> {
        if let Some(latest) = self.latest_commit.take() {
            // Outside a procedure, no statement raises an error on a condition. A NULL here does.
            script.add(format!("SET wait_timeout = IF({NOW} <= {latest}, {FROZEN_AFTER}, NULL)"));
        }
        let idle = self.idle_seconds;
        script.add("COMMIT");
        script.add(format!("SET @released = RELEASE_ALL_LOCKS(), wait_timeout = {idle}"));
        let results = self.run(script).await?;
        self.is_idle = true;
        Ok(results)
    }

    /// Runs one query as a transaction of its own.
    pub async fn report(&mut self, query: String) -> Result<Vec<Row>, Fault> {
        let rows = self.begin(Script(vec![query])).await?.rows().collect();
        self.commit(Script::default()).await?;
        Ok(rows)
    }

    /// A query that waits for the named lock of each key, in order, and holds it until the commit.
    /// Unlike a row's lock it needs no row, and takes no gap. Check it with [`Results::locked`].
    pub fn lock(&self, keys: &BTreeSet<impl AsRef<[u8]>>) -> String {
        let (database, seconds) = (self.database, self.seconds_left());
        let lock = |key: &[u8]| {
            let name = hex::encode_upper(&key[..key.len().min(LOCK_BYTES)]);
            format!(" AND GET_LOCK('fiscalhook {database} {name}', {seconds})")
        };
        format!(
            "SELECT 1{} AS locked",
            String::from_iter(keys.iter().map(|key| lock(key.as_ref())))
        )
    }

    /// A condition that takes the same lock for a key in SQL, and is false if another session has it.
    pub fn try_lock(&self, key: &str) -> String {
        let database = self.database;
        format!("GET_LOCK(CONCAT('fiscalhook {database} ', HEX(LEFT({key}, {LOCK_BYTES}))), 0)")
    }

    fn seconds_left(&self) -> u64 {
        time_left(self.deadline).as_secs().max(1)
    }

    /// Takes one round trip, unless the script is too long for a packet.
    pub(super) async fn try_run(&mut self, script: Script) -> Result<Results, Failure> {
        let mut results = Vec::new();
        let mut statements = script.0.into_iter().peekable();
        let room = self.max_packet.saturating_sub(1024);
        while let Some(mut packet) = statements.next() {
            if packet.len() > room {
                return Err(Failure::Other(too_long(packet.len()).into()));
            }
            while let Some(next) = statements.next_if(|next| packet.len() + next.len() < room) {
                packet.extend([";", &next]);
            }
            let deadline = self.deadline.into();
            let answer = timeout_at(deadline, self.round_trip(packet, &mut results)).await;
            answer.map_err(|_| Failure::Other(timed_out().into()))??;
        }
        Ok(Results(results.into_iter()))
    }

    async fn round_trip(
        &mut self,
        text: String,
        results: &mut Vec<Vec<Row>>,
    ) -> Result<(), Failure> {
        // The server answers each statement as it ends, and a transaction's first never waits. So
        // silence there tells a connection that was lost while idle from a slow query.
        let is_probe = std::mem::take(&mut self.is_idle);
        let limit = if is_probe { Instant::now() + MAX_SILENCE } else { self.deadline };
        let first = Contained::new(self.client.get().query_iter(text));
        let Ok(answer) = timeout_at(limit.into(), first).await else {
            self.is_silent = is_probe;
            return Err(Failure::Other(Fault::Passing(timed_out())));
        };
        let mut answer = answer.map_err(Failure::Library)?;
        let rest = pin!(async {
            while let Some(columns) = answer.columns() {
                let mut rows = Vec::new();
                while let Some(row) = answer.next().await? {
                    rows.push(Row::new(row));
                }
                if !columns.is_empty() {
                    results.push(rows);
                }
            }
            // A later statement's error shows only here.
            answer.drop_result().await
        });
        Contained::new(rest).await.map_err(Failure::Library)
    }
}

impl Pooled for Connection {
    fn is_silent(&self) -> bool {
        self.is_silent
    }
}

fn too_long(bytes: usize) -> Error {
    Error::config(format!(
        "this event needs a MySQL max_allowed_packet of more than {bytes} bytes: raise it to at \
         least twice max_body, and 1 MB more"
    ))
}
