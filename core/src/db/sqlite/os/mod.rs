//! All that the SQLite store needs from the operating system, beyond SQLite itself.
//!
//! Each system's file gives `identity`, `open_or_create`, `read_start` and `Locks`, with the same signatures.

#[cfg(target_os = "linux")]
mod linux;
mod unix;

#[cfg(target_os = "linux")]
pub(super) use self::linux::{Locks, identity};
#[cfg(not(target_os = "linux"))]
pub(super) use self::unix::{Locks, identity};
pub(super) use self::unix::{open_or_create, read_start};

/// Tells one file from another, whatever its name: the device and the file's number on it.
pub(super) type Identity = (u64, u64);
