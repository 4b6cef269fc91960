//! Outside Linux the store takes no locks beyond SQLite's own.
//!
//! Windows needs none, since a lock there belongs to its handle. On other systems they would collide
//! with SQLite's, and the check after each commit still refuses a write to a deleted log.

use std::io;
use std::path::Path;

pub struct Locks;

impl Locks {
    pub fn new(_database: &Path) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn mark_in_use(&mut self, _log_index: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn try_lock(&self) -> io::Result<bool> {
        Ok(true)
    }

    pub fn unlock(&self) {}
}
