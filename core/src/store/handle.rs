//! A process's one handle on a store. It connects on first use, and sweeps as it is used.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::drivers::{self, Driver, SWEEP_SIZE};
use crate::Result;
use crate::db::{self, Batcher, Location, Registry};

/// A sweep comes every second of use, or sooner under load, and deletes more than the calls since
/// the last one can have added.
const SWEEP_EVERY_MS: i64 = 1000;
const SWEEP_EVERY_CALLS: u32 = SWEEP_SIZE / 2;

/// How long [`migrate`] waits for the store, or for another process's migration.
const MIGRATE_WAIT: Duration = Duration::from_secs(60);

static OPEN: Registry<Handle> = Registry::new();

/// From now on, a store's connections outlive the objects that use them. PHP needs this: its
/// objects die with each request.
pub fn keep_stores_open() {
    OPEN.keep_recent();
}

/// Creates a store's tables, or brings them up to date.
pub fn migrate(store: &str) -> Result<()> {
    Handle::open(store)?.driver.connect(Instant::now() + MIGRATE_WAIT)
}

pub(super) struct Handle {
    pub driver: Box<dyn Driver>,
    pub in_memory: bool,
    has_connected: AtomicBool,
    /// Callers that arrive together share one attempt to connect.
    connecting: Batcher<(), ()>,
    calls: AtomicU32,
    swept_at: AtomicI64,
}

impl Handle {
    pub fn open(store: &str) -> Result<Arc<Self>> {
        OPEN.get_or_open(&Location::parse(store)?, |location| Self::new(location, true))
    }

    /// A handle that makes no tables. It is not shared, since other users may need them made.
    pub fn open_existing(store: &str) -> Result<Arc<Self>> {
        Self::new(&Location::parse(store)?, false).map(Arc::new)
    }

    fn new(location: &Location, may_create: bool) -> Result<Self> {
        Ok(Self {
            driver: drivers::open(location, may_create)?,
            in_memory: *location == Location::Memory,
            has_connected: false.into(),
            connecting: Batcher::default(),
            calls: 0.into(),
            swept_at: 0.into(),
        })
    }

    /// Sweeps if that is due, and then makes a call that changes the store.
    pub fn write<T>(
        &self,
        deadline: Instant,
        call: impl FnOnce(&dyn Driver, Instant) -> Result<T>,
    ) -> Result<T> {
        let deadline = self.connect(deadline)?;
        if self.sweep_is_due() {
            // A failed sweep loses nothing, and the call that follows reports a failing store.
            let _ = self.driver.sweep(deadline);
        }
        call(&*self.driver, deadline)
    }

    pub fn read<T>(
        &self,
        deadline: Instant,
        call: impl FnOnce(&dyn Driver, Instant) -> Result<T>,
    ) -> Result<T> {
        call(&*self.driver, self.connect(deadline)?)
    }

    /// A call that ran a migration past its deadline gets a new one.
    fn connect(&self, deadline: Instant) -> Result<Instant> {
        if self.has_connected.load(Relaxed) {
            return Ok(deadline);
        }
        let allowed = db::time_left(deadline);
        let shared = self.connecting.submit((), deadline, |callers| {
            self.driver.connect(deadline).map(|()| callers.to_vec())
        });
        match shared {
            // Only the driver knows whether this caller's time went on waiting for an upgrade.
            Err(error) if error == db::timed_out() => self.driver.connect(deadline)?,
            shared => shared?,
        }
        self.has_connected.store(true, Relaxed);
        Ok(if Instant::now() < deadline { deadline } else { Instant::now() + allowed })
    }

    fn sweep_is_due(&self) -> bool {
        let (now, last) = (drivers::now(), self.swept_at.load(Relaxed));
        let is_due = self.calls.fetch_add(1, Relaxed).is_multiple_of(SWEEP_EVERY_CALLS)
            || (now - last).abs() >= SWEEP_EVERY_MS;
        is_due && self.swept_at.compare_exchange(last, now, Relaxed, Relaxed).is_ok()
    }
}
