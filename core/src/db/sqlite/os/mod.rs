//! All that the SQLite store needs from the operating system, beyond SQLite itself.
//!
//! Each system has `identity`, `open_or_create`, `read_start` and `Locks`, with the same signatures.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod no_locks;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(super) use self::linux::{Locks, identity};
#[cfg(not(target_os = "linux"))]
pub(super) use self::no_locks::Locks;
#[cfg(all(unix, not(target_os = "linux")))]
pub(super) use self::unix::identity;
#[cfg(unix)]
pub(super) use self::unix::{open_or_create, read_start};
#[cfg(windows)]
pub(super) use self::windows::{identity, open_or_create, read_start};

/// Tells one file from another, whatever its name: the device and the file's number on it.
pub(super) type Identity = (u64, u64);
