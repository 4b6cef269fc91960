//! One connection to a store's file: opening it, upgrading it, and running a transaction on it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use rusqlite::config::DbConfig;
use rusqlite::{ErrorCode, OptionalExtension, Transaction, TransactionBehavior};

use super::header::{APPLICATION_ID, CheckedFile};
use super::os::{self, Identity, Locks};
use crate::Result;
use crate::db::schema::Versions;
use crate::db::{Schema, time_left, timed_out, unavailable};

/// A log of 16 MB, which is four times SQLite's default.
const CHECKPOINT_PAGES: u32 = 4000;

const READER_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Connection {
    // Fields are dropped in this order. Our locks go first: they would stop the last connection
    // from folding the log into the file as it closes.
    locks: Option<Locks>,
    sqlite: rusqlite::Connection,
    _file: Option<CheckedFile>,
    /// The database, its log and the log's index, as they were when we opened them.
    watched: Vec<(PathBuf, Identity)>,
    /// This connection found no tables, and made them.
    pub is_new_store: bool,
}

impl Connection {
    /// Takes no write lock if the store is ready. A migration that has begun ignores the deadline.
    pub fn open(path: Option<&Path>, schema: &Schema, deadline: Instant) -> Result<Self> {
        let file = path.map(CheckedFile::open).transpose()?;
        let sqlite = rusqlite::Connection::open(path.unwrap_or(Path::new(":memory:")));
        let mut connection = Self {
            sqlite: sqlite.map_err(unavailable)?,
            locks: path.map(Locks::new).transpose().map_err(unavailable)?,
            watched: Vec::from_iter(
                path.zip(file.as_ref()).map(|(at, it)| (at.into(), it.identity)),
            ),
            _file: file,
            is_new_store: false,
        };
        connection.keep_log_on_close(true);
        connection.configure(deadline).map_err(unavailable)?;
        let is_behind = schema.upgrade(connection.versions(schema)?)?.is_some();
        if let Some(path) = path {
            connection.use_log(deadline)?;
            let failed = |error| unavailable(format_args!("cannot hold its SQLite log: {error}"));
            connection.watch_log(path).map_err(failed)?;
        }
        if is_behind {
            connection.is_new_store = connection.migrate(schema, deadline)?;
        }
        // Otherwise each statement that fires a trigger copies its pages to a temporary file. It is
        // set only now, because a migration may sort a whole table.
        connection.sqlite.pragma_update(None, "temp_store", "MEMORY").map_err(unavailable)?;
        connection.keep_log_on_close(false);
        Ok(connection)
    }

    pub fn write<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<rusqlite::Result<T>> {
        let _lock = self.lock(deadline)?;
        Ok(self.transaction(TransactionBehavior::Immediate, deadline, work))
    }

    pub fn read<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.transaction(TransactionBehavior::Deferred, deadline, work)
    }

    /// `secure_delete` would not do: it misses the copies that are left when pages are rebalanced,
    /// and whatever was deleted without it.
    pub fn scrub(&self, deadline: Instant) -> Result<rusqlite::Result<()>> {
        let _lock = self.lock(deadline)?;
        let scrub = || {
            self.sqlite.busy_timeout(time_left(deadline))?;
            // The copy is as large as the store, so it must not be in memory.
            self.sqlite
                .execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
            // Writers wait too, for as long as this waits for readers.
            self.sqlite.busy_timeout(READER_WAIT)?;
            self.sqlite.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        };
        match scrub() {
            Ok(true) => Err(unavailable(
                "the events are erased, but a reader keeps old copies in the SQLite log: \
                 erase again when it has finished",
            )),
            result => Ok(result.map(drop)),
        }
    }

    /// Whether its files are still the ones at their paths. A commit to a deleted file or log
    /// reports success, and nobody else ever sees it.
    pub fn is_intact(&self) -> bool {
        self.watched.iter().all(|(path, opened)| os::identity(path).is_ok_and(|now| now == *opened))
    }

    /// Closes without folding the log into the file, or deleting it.
    pub fn abandon(self) {
        self.keep_log_on_close(true);
    }

    fn transaction<T>(
        &self,
        behavior: TransactionBehavior,
        deadline: Instant,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.sqlite.busy_timeout(time_left(deadline))?;
        let transaction = Transaction::new_unchecked(&self.sqlite, behavior)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    fn lock(&self, deadline: Instant) -> Result<Option<WriteLock<'_>>> {
        let Some(locks) = &self.locks else { return Ok(None) };
        // A blocking lock has no timeout. The pause stays short, so that a busy writer starves nobody.
        let mut pause = Duration::from_micros(50);
        while !locks.try_lock().map_err(unavailable)? {
            if Instant::now() >= deadline {
                return Err(timed_out());
            }
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(1));
        }
        Ok(Some(WriteLock(locks)))
    }

    fn configure(&self, deadline: Instant) -> rusqlite::Result<()> {
        self.sqlite.set_prepared_statement_cache_capacity(64);
        self.sqlite.busy_timeout(time_left(deadline))?;
        // A worker writes the same index pages again and again, and a checkpoint copies each once.
        self.sqlite.pragma_update(None, "wal_autocheckpoint", CHECKPOINT_PAGES)?;
        self.sqlite.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")
    }

    fn versions(&self, schema: &Schema) -> Result<Option<Versions>> {
        let query = || {
            let exists = "SELECT 1 FROM sqlite_schema WHERE name = 'fiscalhook_schema'";
            if !self.sqlite.prepare(exists)?.exists([])? {
                return Ok(None);
            }
            let read = |row: &rusqlite::Row<'_>| {
                Ok(Versions { required: row.get(0)?, applied: row.get(1)? })
            };
            self.sqlite.query_row(Schema::VERSIONS, [schema.name], read).optional()
        };
        query().map_err(unavailable)
    }

    /// Creates or upgrades the tables, and says whether there were none.
    fn migrate(&self, schema: &Schema, deadline: Instant) -> Result<bool> {
        let _lock = self.lock(deadline)?;
        let transaction = Transaction::new_unchecked(&self.sqlite, TransactionBehavior::Immediate);
        let (transaction, found) = (transaction.map_err(unavailable)?, self.versions(schema)?);
        let script = schema.upgrade(found)?.unwrap_or_default();
        transaction
            .execute_batch(&script)
            .and_then(|()| transaction.commit())
            .map_err(unavailable)?;
        Ok(found.is_none())
    }

    /// Puts the file in WAL mode, unless it is in it.
    fn use_log(&self, deadline: Instant) -> Result<()> {
        let mode = self.sqlite.pragma_query_value(None, "journal_mode", |row| row.get(0));
        if mode.is_ok_and(|mode: String| mode == "wal") {
            return Ok(());
        }
        let _lock = self.lock(deadline)?;
        // The switch does not honour the busy timeout.
        while let Err(error) = self.switch_to_wal() {
            let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
            if !is_busy || Instant::now() > deadline {
                return Err(unavailable(error));
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn switch_to_wal(&self) -> rusqlite::Result<()> {
        let id =
            || self.sqlite.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0));
        // Written before the switch, so that it stands in the file's own header.
        if id()? == 0 {
            self.sqlite.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        self.sqlite.pragma_update(None, "journal_mode", "WAL")?;
        // SQLite opens the log at the next read.
        id().map(drop)
    }

    /// Starts to protect and watch the write-ahead log, once SQLite has opened it.
    fn watch_log(&mut self, database: &Path) -> io::Result<()> {
        // SQLite follows links before it names the log.
        let database = database.canonicalize()?.into_os_string();
        let [log, index] = ["-wal", "-shm"].map(|suffix| {
            let mut name = database.clone();
            name.push(suffix);
            PathBuf::from(name)
        });
        self.locks.iter_mut().try_for_each(|locks| locks.mark_in_use(&index))?;
        for path in [log, index] {
            let identity = os::identity(&path)?;
            self.watched.push((path, identity));
        }
        Ok(())
    }

    fn keep_log_on_close(&self, keep: bool) {
        // This fails only for an option that SQLite does not know.
        let _ = self.sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep);
    }
}

impl Drop for Connection {
    /// A closing connection deletes the log by name, and that name may by now be another's log.
    fn drop(&mut self) {
        if !self.is_intact() {
            self.keep_log_on_close(true);
        }
    }
}

struct WriteLock<'a>(&'a Locks);

impl Drop for WriteLock<'_> {
    fn drop(&mut self) {
        self.0.unlock();
    }
}
