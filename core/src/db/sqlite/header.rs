//! Checks that the file at a store's path is ours, before SQLite can touch it.
//!
//! Closing any descriptor of a file drops all of the process's POSIX locks on it. So the one that
//! reads the header is shared, and stays open for as long as any of our connections uses the file.
//! For a file that is not ours it stays open for good, since the host's own SQLite may be using it.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use super::os::{self, Identity};
use crate::db::fork::NoFork;
use crate::db::unavailable;
use crate::{Error, Result};

pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fshk");
const APPLICATION_ID_OFFSET: usize = 68;

static OPEN: Mutex<Vec<OpenFile>> = Mutex::new(Vec::new());

struct OpenFile {
    identity: Identity,
    file: File,
    users: usize,
    is_ours: bool,
}

/// A file whose header is ours. Drop it after the connection that it was checked for.
pub(super) struct CheckedFile {
    pub identity: Identity,
}

impl CheckedFile {
    /// Creates the file if it is missing. The header is read each time, as it may have been restored.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| unavailable(format_args!("cannot open {}: {error}", path.display()));
        let no_fork = NoFork::new();
        let mut files = no_fork.lock(&OPEN);
        let open = find_or_open(&mut files, path).map_err(failed)?;
        let mut header = [0; APPLICATION_ID_OFFSET + 4];
        let is_empty = os::read_start(&open.file, &mut header).map_err(failed)? == 0;
        open.is_ours = is_empty || header.ends_with(&APPLICATION_ID.to_be_bytes());
        if !open.is_ours {
            return Err(Error::config(format!(
                "{} is not a fiscalhook store, or is damaged, and was left as it is: give \
                 fiscalhook a file of its own, not your application's database",
                path.display()
            )));
        }
        open.users += 1;
        Ok(Self { identity: open.identity })
    }
}

impl Drop for CheckedFile {
    fn drop(&mut self) {
        NoFork::new().lock(&OPEN).retain_mut(|open| {
            if open.identity != self.identity {
                return true;
            }
            open.users = open.users.saturating_sub(1);
            open.users > 0 || !open.is_ours
        });
    }
}

fn find_or_open<'a>(files: &'a mut Vec<OpenFile>, path: &Path) -> io::Result<&'a mut OpenFile> {
    let found = os::identity(path).ok();
    let place = files.iter().position(|open| Some(open.identity) == found).unwrap_or(files.len());
    if place == files.len() {
        let file = os::open_or_create(path)?;
        files.push(OpenFile { identity: os::identity(path)?, file, users: 0, is_ours: false });
    }
    Ok(&mut files[place])
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn dropping_one_of_two_users_keeps_sqlites_own_locks() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("hooks.db");
        let (_kept, dropped) = (CheckedFile::open(&path), CheckedFile::open(&path));
        let connection = rusqlite::Connection::open(&path).unwrap();
        connection.execute_batch("BEGIN IMMEDIATE").unwrap();
        drop(dropped.unwrap());

        let write =
            "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')";
        let other = Command::new("python3").args(["-c", write]).arg(&path).output().unwrap();
        assert!(String::from_utf8_lossy(&other.stderr).contains("database is locked"));
    }
}
