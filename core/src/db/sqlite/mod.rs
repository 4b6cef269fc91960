//! An embedded SQLite database that many processes share, with durable commits.

mod connection;
mod header;
mod os;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;
use rusqlite::ErrorCode;

use self::connection::Connection;
use super::fork::{self, Close, NoFork};
use super::{Schema, timed_out, unavailable};
use crate::Result;

pub(crate) struct Sqlite {
    /// `None` is a database in memory, private to this value.
    path: Option<PathBuf>,
    schema: &'static Schema,
    connections: Arc<Connections>,
    has_connected: AtomicBool,
    was_replaced: AtomicBool,
}

/// Each opens on first use. Reads have their own, so that a long one holds up no write.
#[derive(Default)]
struct Connections {
    writer: Slot,
    reader: Slot,
}

type Slot = Mutex<Option<Connection>>;

impl Sqlite {
    pub fn new(path: Option<PathBuf>, schema: &'static Schema) -> Self {
        let connections = Arc::<Connections>::default();
        fork::close_in_child(Arc::downgrade(&connections) as _);
        Self { path, schema, connections, has_connected: false.into(), was_replaced: false.into() }
    }

    /// Opens the store, and creates or upgrades its tables.
    pub fn connect(&self, deadline: Instant) -> Result<()> {
        self.with(&self.connections.writer, deadline, |_| Ok(Ok(())))
    }

    /// Runs `work` in a write transaction. `Ok` means that it is on disk, in the file at the path.
    pub fn transaction<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with(&self.connections.writer, deadline, |connection| {
            let result = connection.write(deadline, work)?;
            if !connection.is_intact() {
                return Err(unavailable(
                    "its SQLite file or log was deleted or replaced during a write",
                ));
            }
            Ok(result)
        })
    }

    /// Runs `work` on one snapshot, and takes no write lock.
    pub fn read<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let Connections { writer, reader } = &*self.connections;
        let slot = if self.path.is_some() { reader } else { writer };
        self.with(slot, deadline, |connection| Ok(connection.read(deadline, work)))
    }

    /// Leaves no trace of deleted rows in the file or its log.
    pub fn scrub(&self, deadline: Instant) -> Result<()> {
        self.with(&self.connections.writer, deadline, |connection| connection.scrub(deadline))
    }

    /// The path, if its files were deleted or replaced since this was last asked.
    pub fn take_replaced(&self) -> Option<&PathBuf> {
        self.path.as_ref().filter(|_| self.was_replaced.swap(false, Relaxed))
    }

    fn with<T>(
        &self,
        slot: &Slot,
        deadline: Instant,
        work: impl FnOnce(&Connection) -> Result<rusqlite::Result<T>>,
    ) -> Result<T> {
        let _no_fork = NoFork::new();
        let mut slot = slot.try_lock_until(deadline).ok_or_else(timed_out)?;
        if slot.take_if(|connection| !connection.is_intact()).is_some() {
            self.was_replaced.store(true, Relaxed);
        }
        let connection = match &mut *slot {
            Some(connection) => connection,
            None => slot.insert(self.open(deadline)?),
        };
        work(connection)?.map_err(|error| {
            // After a disk error a fresh connection is the surest way back.
            let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
            if let Some(failed) = slot.take_if(|_| self.path.is_some() && !is_busy) {
                failed.abandon();
            }
            unavailable(error)
        })
    }

    fn open(&self, deadline: Instant) -> Result<Connection> {
        let had_connected = self.has_connected.load(Relaxed);
        let connection = Connection::open(self.path.as_deref(), self.schema, deadline)?;
        self.has_connected.store(true, Relaxed);
        self.was_replaced.fetch_or(had_connected && connection.is_new_store, Relaxed);
        Ok(connection)
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let _no_fork = NoFork::new();
        for slot in [&self.connections.reader, &self.connections.writer] {
            drop(slot.lock().take());
        }
    }
}

/// A child must not use its parent's connections, and must not keep their locks alive.
impl Close for Connections {
    fn close(&self) {
        for slot in [&self.reader, &self.writer] {
            slot.lock().take().into_iter().for_each(Connection::abandon);
        }
    }
}
