//! Makes a fork safe while other threads are using a store.
//!
//! A child gets a copy of the memory and the open files, but only the thread that forked. A mutex
//! that another thread held stays locked for good, and an inherited file lock outlives the parent.
//! So a fork waits until no thread has a [`NoFork`], and the child then closes what is registered
//! with [`close_in_child`].

use std::cell::Cell;
use std::marker::PhantomData;
#[cfg(any(unix, feature = "sqlite"))]
use std::sync::Weak;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

// Plain counters, because a lock's own queue of waiting threads would not survive the fork.
static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);
static WAITING_FORKS: AtomicUsize = AtomicUsize::new(0);

#[cfg(any(unix, feature = "sqlite"))]
static TO_CLOSE: Mutex<Vec<Weak<dyn Close>>> = Mutex::new(Vec::new());

thread_local! {
    /// How many [`NoFork`] values this thread has.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// While this value lives, a fork by another thread waits. It stays on the thread that made it.
pub(super) struct NoFork(PhantomData<*const ()>);

impl NoFork {
    pub fn new() -> Self {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            hooks::install();
            loop {
                wait_for_zero(&WAITING_FORKS);
                BUSY_THREADS.fetch_add(1, SeqCst);
                if WAITING_FORKS.load(SeqCst) == 0 {
                    break;
                }
                BUSY_THREADS.fetch_sub(1, SeqCst);
            }
        }
        Self(PhantomData)
    }

    /// A mutex that is only ever locked this way is never inherited locked.
    pub fn lock<'a, T>(&'a self, mutex: &'a Mutex<T>) -> MutexGuard<'a, T> {
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for NoFork {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            BUSY_THREADS.fetch_sub(1, SeqCst);
        }
    }
}

/// Something that a forked child must let go of at once, even if it never uses fiscalhook.
#[cfg(any(unix, feature = "sqlite"))]
pub(super) trait Close: Send + Sync {
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix forks"))]
    fn close(&self);
}

#[cfg(feature = "sqlite")]
pub(super) fn close_in_child(value: Weak<dyn Close>) {
    let no_fork = NoFork::new();
    let mut values = no_fork.lock(&TO_CLOSE);
    values.retain(|value| value.strong_count() > 0);
    values.push(value);
}

fn wait_for_zero(counter: &AtomicUsize) {
    while counter.load(SeqCst) > 0 {
        thread::sleep(Duration::from_micros(100));
    }
}

#[cfg(unix)]
mod hooks {
    use std::sync::Once;

    use super::*;

    #[expect(unsafe_code, reason = "no safe wrapper of pthread_atfork is kept up")]
    pub fn install() {
        static INSTALL: Once = Once::new();
        // SAFETY: the three are plain functions, which the C library forgets if this one is unloaded.
        INSTALL.call_once(|| unsafe {
            libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
        });
    }

    extern "C" fn before() {
        WAITING_FORKS.fetch_add(1, SeqCst);
        wait_for_zero(&BUSY_THREADS);
    }

    extern "C" fn in_parent() {
        WAITING_FORKS.fetch_sub(1, SeqCst);
    }

    extern "C" fn in_child() {
        WAITING_FORKS.store(0, SeqCst);
        BUSY_THREADS.store(0, SeqCst);
        let no_fork = NoFork::new();
        no_fork.lock(&TO_CLOSE).iter().filter_map(Weak::upgrade).for_each(|value| value.close());
    }
}

#[cfg(not(unix))]
mod hooks {
    pub fn install() {}
}
