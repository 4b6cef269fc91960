//! An embedded SQLite database that many processes share, with durable commits.

mod file;
#[cfg_attr(not(target_os = "linux"), path = "no_locks.rs")]
mod locks;

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use self::file::{APPLICATION_ID, DatabaseFile};
use super::process::PerProcess;
use super::{Schema, time_left, timed_out, unavailable};
use crate::{Error, Result};

pub(crate) struct Sqlite {
    /// `None` is a database in memory, private to this value.
    path: Option<PathBuf>,
    schema: &'static Schema,
    open: PerProcess<Mutex<Option<Open>>>,
}

struct Open {
    // Declared first so that its locks go first: they would stop the last connection from
    // folding the log into the file as it closes.
    file: Option<DatabaseFile>,
    connection: Connection,
}

impl Sqlite {
    pub fn new(path: Option<PathBuf>, schema: &'static Schema) -> Self {
        Self { path, schema, open: PerProcess::default() }
    }

    /// Runs `work` in a write transaction. `Ok` means that it is on disk, in the file at the path.
    pub fn transaction<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let slot = self.open.get(|| Ok(Mutex::new(None)))?;
        let mut slot = slot.try_lock_until(deadline).ok_or_else(timed_out)?;
        slot.take_if(|open| !open.is_intact());
        let open = match &mut *slot {
            Some(open) => open,
            None => slot.insert(self.connect(deadline)?),
        };
        let turn = open.file.as_ref().map(|file| file.take_turn(deadline)).transpose()?;
        let result = commit(&open.connection, deadline, work);
        drop(turn);
        if !open.is_intact() {
            return Err(unavailable(
                "its SQLite file or log was deleted or replaced during a write",
            ));
        }
        // After a disk error a fresh connection is the surest way back.
        if let Some(failed) = slot.take_if(|open| result.is_err() && open.file.is_some()) {
            keep_log_on_close(&failed.connection, true);
        }
        result.map_err(unavailable)
    }

    fn connect(&self, deadline: Instant) -> Result<Open> {
        let Some(path) = &self.path else {
            let connection = Connection::open_in_memory().map_err(unavailable)?;
            self.migrate(&connection, deadline)?;
            return Ok(Open { file: None, connection });
        };
        let mut file = DatabaseFile::open(path)?;
        let connection = Connection::open(path).map_err(unavailable)?;
        keep_log_on_close(&connection, true);
        let turn = file.take_turn(deadline)?;
        // The switch to WAL does not honour the busy timeout.
        while let Err(error) = configure(&connection, deadline) {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
                || Instant::now() > deadline
            {
                return Err(unavailable(error));
            }
            thread::sleep(Duration::from_millis(5));
        }
        self.migrate(&connection, deadline)?;
        drop(turn);
        file.watch_log()?;
        keep_log_on_close(&connection, false);
        Ok(Open { file: Some(file), connection })
    }

    fn migrate(&self, connection: &Connection, deadline: Instant) -> Result<()> {
        let migrate = |connection: &Connection| -> rusqlite::Result<Result<(), Error>> {
            connection.execute_batch(Schema::CREATE)?;
            let found = connection.query_row(Schema::VERSIONS, [self.schema.name], |row| {
                Ok(super::schema::Versions { required: row.get(0)?, applied: row.get(1)? })
            });
            let script = self.schema.upgrade(found.optional()?);
            if let Ok(Some(script)) = &script {
                connection.execute_batch(script)?;
            }
            Ok(script.map(drop))
        };
        connection.set_prepared_statement_cache_capacity(64);
        commit(connection, deadline, migrate).map_err(unavailable)?
    }
}

impl Open {
    fn is_intact(&self) -> bool {
        self.file.as_ref().is_none_or(DatabaseFile::is_intact)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if !self.is_intact() {
            keep_log_on_close(&self.connection, true);
        }
    }
}

fn configure(connection: &Connection, deadline: Instant) -> rusqlite::Result<()> {
    connection.busy_timeout(time_left(deadline))?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    // Written before the switch to WAL, so that it stands in the file's own header.
    if connection.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0))? == 0 {
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    connection.pragma_update(None, "journal_mode", "WAL")
}

fn commit<T>(
    connection: &Connection,
    deadline: Instant,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    connection.busy_timeout(time_left(deadline))?;
    let transaction =
        rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

/// A closing connection deletes the log by name, and that name may by now be another's log.
fn keep_log_on_close(connection: &Connection, keep: bool) {
    // This fails only for an option that SQLite does not know.
    let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep);
}
