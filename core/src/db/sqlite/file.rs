//! Knows whether the file at a store's path is ours, and still the one that we opened.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use parking_lot::Mutex;

use super::locks::{self, Turn};
use crate::db::unavailable;
use crate::{Error, Result};

pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fshk");
const APPLICATION_ID_OFFSET: usize = 68;

/// Files that were refused. They stay open for good, because closing one would drop the locks
/// that the host's own SQLite holds on it.
static FOREIGN: Mutex<Vec<(Identity, File)>> = Mutex::new(Vec::new());

type Identity = (u64, u64);

pub(super) struct DatabaseFile {
    file: File,
    /// With links followed, as SQLite does before it names the log.
    path: PathBuf,
    watched: Vec<(PathBuf, Identity)>,
    index: Option<File>,
}

impl DatabaseFile {
    /// Creates the file, or checks its header before SQLite can touch it.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| unavailable(format_args!("cannot open {}: {error}", path.display()));
        let known = identity_at(path).ok();
        if FOREIGN.lock().iter().any(|(foreign, _)| Some(*foreign) == known) {
            return Err(not_ours(path));
        }
        let options = File::options().read(true).write(true).create(true).truncate(false).clone();
        let file = options.open(path).map_err(failed)?;
        let opened = identity(&file.metadata().map_err(failed)?);
        let mut header = Vec::new();
        (&file).take(100).read_to_end(&mut header).map_err(failed)?;
        let id = header.get(APPLICATION_ID_OFFSET..APPLICATION_ID_OFFSET + 4);
        if !header.is_empty() && id != Some(&APPLICATION_ID.to_be_bytes()) {
            FOREIGN.lock().push((opened, file));
            return Err(not_ours(path));
        }
        let watched = vec![(path.to_owned(), opened)];
        Ok(Self { file, path: path.canonicalize().map_err(failed)?, watched, index: None })
    }

    /// Starts to protect and watch the write-ahead log, once SQLite has opened it.
    pub fn watch_log(&mut self) -> Result<()> {
        let (log, index) = (self.sibling("-wal"), self.sibling("-shm"));
        let mut watch = || -> io::Result<()> {
            let index_file = self.index.insert(File::open(&index)?);
            locks::announce(&self.file, index_file)?;
            self.watched.push((index.clone(), identity(&index_file.metadata()?)));
            self.watched.push((log.clone(), identity_at(&log)?));
            Ok(())
        };
        watch().map_err(|error| unavailable(format_args!("cannot hold its SQLite log: {error}")))
    }

    pub fn take_turn(&self, deadline: Instant) -> Result<Turn<'_>> {
        locks::take_turn(&self.file, deadline)
    }

    /// A commit to a deleted file or log reports success, and nobody else ever sees it.
    pub fn is_intact(&self) -> bool {
        self.watched.iter().all(|(path, opened)| identity_at(path).is_ok_and(|now| now == *opened))
    }

    fn sibling(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(suffix);
        name.into()
    }
}

/// Asks for no times: once they are read, Linux stamps the next write anew, and its sync must
/// then commit the file system's journal too.
#[cfg(target_os = "linux")]
fn identity_at(path: &Path) -> io::Result<Identity> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
    let found = statx(CWD, path, AtFlags::empty(), StatxFlags::INO)?;
    Ok((makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino))
}

#[cfg(not(target_os = "linux"))]
fn identity_at(path: &Path) -> io::Result<Identity> {
    path.metadata().map(|metadata| identity(&metadata))
}

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

fn not_ours(path: &Path) -> Error {
    Error::config(format!(
        "{} is not a fiscalhook store, and was left as it is: give fiscalhook a file of its own, \
         not your application's database",
        path.display()
    ))
}
