//! Locks that another copy of SQLite in this process can neither miss nor drop.
//!
//! SQLite's POSIX locks belong to the whole process. So Python's `sqlite3` or PHP's PDO, opening
//! our file, does not see ours, takes itself for the only user and deletes the log as it closes.
//! Its close also releases our locks. The locks here belong to our own descriptors instead.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use crate::Result;
use crate::db::{timed_out, unavailable};

/// The bytes that SQLite's file format sets aside for readers of the database, and for users of
/// the log's index.
const SHARED_BYTES: (libc::off_t, libc::off_t) = (0x4000_0002, 510);
const INDEX_IN_USE_BYTE: (libc::off_t, libc::off_t) = (128, 1);

/// Tells every SQLite that the database is in use, until these files are closed.
pub(super) fn announce(database: &File, index: &File) -> io::Result<()> {
    for (file, (l_start, l_len)) in [(database, SHARED_BYTES), (index, INDEX_IN_USE_BYTE)] {
        let (l_type, l_whence) = (libc::F_RDLCK as _, libc::SEEK_SET as _);
        let lock = libc::flock { l_type, l_whence, l_start, l_len, l_pid: 0 };
        fcntl(file, FcntlArg::F_OFD_SETLK(&lock))?;
    }
    Ok(())
}

/// The right to run a transaction, which holds even if SQLite's write lock is dropped under it.
pub(super) struct Turn<'a>(&'a File);

pub(super) fn take_turn(database: &File, deadline: Instant) -> Result<Turn<'_>> {
    // A blocking lock has no timeout. The pause stays short, so that a busy writer starves nobody.
    let mut pause = Duration::from_micros(50);
    loop {
        match database.try_lock() {
            Ok(()) => return Ok(Turn(database)),
            Err(TryLockError::Error(error)) => return Err(unavailable(error)),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(timed_out()),
            Err(TryLockError::WouldBlock) => thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(1));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // Unlocking an open descriptor has no way to fail.
        let _ = self.0.unlock();
    }
}
