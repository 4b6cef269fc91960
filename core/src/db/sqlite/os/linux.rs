//! Linux, where the store can also be kept safe from another copy of SQLite in this process.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};

use super::{Identity, unix};

/// The bytes that SQLite's file format sets aside for readers of the database, and for users of
/// the log's index.
const SHARED_BYTES: (libc::off_t, libc::off_t) = (0x4000_0002, 510);
const INDEX_IN_USE_BYTE: (libc::off_t, libc::off_t) = (128, 1);

/// Requests only the inode, because reading a file's times makes its next fsync slower. An old
/// kernel or a sandbox has no `statx`.
pub fn identity(path: &Path) -> io::Result<Identity> {
    match statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
        Ok(found) => Ok((makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino)),
        Err(_) => unix::identity(path),
    }
}

/// SQLite's POSIX locks belong to the whole process. So Python's `sqlite3` or PHP's PDO, opening
/// our file, does not see ours, takes itself for the only user and deletes the log as it closes.
/// Its close also releases our locks. The locks here belong to our own descriptors instead.
pub struct Locks {
    database: File,
    log_index: Option<File>,
}

impl Locks {
    pub fn new(database: &Path) -> io::Result<Self> {
        Ok(Self { database: File::open(database)?, log_index: None })
    }

    /// Tells every SQLite that the database is in use, until this value is dropped.
    pub fn mark_in_use(&mut self, log_index: &Path) -> io::Result<()> {
        let log_index = &*self.log_index.insert(File::open(log_index)?);
        let ranges = [(&self.database, SHARED_BYTES), (log_index, INDEX_IN_USE_BYTE)];
        for (file, (l_start, l_len)) in ranges {
            let (l_type, l_whence) = (libc::F_RDLCK as _, libc::SEEK_SET as _);
            let lock = libc::flock { l_type, l_whence, l_start, l_len, l_pid: 0 };
            fcntl(file, FcntlArg::F_OFD_SETLK(&lock))?;
        }
        Ok(())
    }

    /// Takes the right to write, which holds even if SQLite's own write lock is dropped under it.
    pub fn try_lock(&self) -> io::Result<bool> {
        match self.database.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn unlock(&self) {
        // Unlocking an open descriptor has no way to fail.
        let _ = self.database.unlock();
    }
}
