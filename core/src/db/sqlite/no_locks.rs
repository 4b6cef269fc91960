//! Outside Linux, these locks would collide with SQLite's own. The check after each commit still
//! refuses to acknowledge a write to a deleted log.

use std::fs::File;
use std::io;
use std::time::Instant;

use crate::Result;

pub(super) type Turn<'a> = &'a File;

pub(super) fn announce(_database: &File, _index: &File) -> io::Result<()> {
    Ok(())
}

pub(super) fn take_turn(database: &File, _deadline: Instant) -> Result<Turn<'_>> {
    Ok(database)
}
