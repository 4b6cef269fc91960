//! One handle for each store, however many objects of a process use it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::Location;
use super::fork::NoFork;
use crate::Result;

const MAX_RECENT: usize = 16;

pub(crate) struct Registry<T>(Mutex<Handles<T>>);

struct Handles<T> {
    in_use: Vec<(Location, Weak<T>)>,
    /// The stores opened last, once [`Registry::keep_recent`] has been called.
    recent: Option<VecDeque<Arc<T>>>,
}

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Handles { in_use: Vec::new(), recent: None }))
    }

    /// Gives the handle that is in use, or a new one. `open` must not wait for the store. A store
    /// in memory is never shared.
    pub fn get_or_open(
        &self,
        location: &Location,
        open: impl FnOnce(&Location) -> Result<T>,
    ) -> Result<Arc<T>> {
        if *location == Location::Memory {
            return open(location).map(Arc::new);
        }
        let no_fork = NoFork::new();
        let Handles { in_use, recent } = &mut *no_fork.lock(&self.0);
        in_use.retain(|(_, handle)| handle.strong_count() > 0);
        let mut same = in_use.iter().filter(|(known, _)| known == location);
        if let Some(handle) = same.find_map(|(_, handle)| handle.upgrade()) {
            return Ok(handle);
        }
        let handle = Arc::new(open(location)?);
        in_use.push((location.clone(), Arc::downgrade(&handle)));
        if let Some(recent) = recent {
            recent.truncate(MAX_RECENT - 1);
            recent.push_front(Arc::clone(&handle));
        }
        Ok(handle)
    }

    /// From now on, the handles opened last stay open when nothing uses them.
    pub fn keep_recent(&self) {
        NoFork::new().lock(&self.0).recent.get_or_insert_default();
    }
}
