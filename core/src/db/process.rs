//! State that must not cross a fork.

use std::sync::{Arc, Mutex};
use std::{mem, process};

use super::fork::NoFork;
use crate::Result;

/// A value made on first use, and again in each forked child.
///
/// What a child inherits is leaked, never dropped: closing it would end the parent's session
/// with its server.
pub(super) struct PerProcess<T>(Mutex<Option<Owned<T>>>);

struct Owned<T> {
    pid: u32,
    value: Arc<T>,
}

impl<T> PerProcess<T> {
    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let pid = process::id();
        let no_fork = NoFork::new();
        let mut slot = no_fork.lock(&self.0);
        let owned = match slot.take().filter(|owned| owned.pid == pid) {
            Some(owned) => owned,
            None => Owned { pid, value: Arc::new(make()?) },
        };
        Ok(Arc::clone(&slot.insert(owned).value))
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if self.pid != process::id() {
            mem::forget(Arc::clone(&self.value));
        }
    }
}
