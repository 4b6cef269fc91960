//! Keeps two habits of mysql_async from doing harm.
//!
//! When it drops a connection, it spawns a task to read the rest and say goodbye. Until a later call
//! ran that task, the socket and its locks would stay. After a failed TLS handshake, it panics. So
//! the library is shown a runtime that has shut down, which drops each task at once.
//!
//! It also shares one queue of buffers among all threads, which a fork must not copy half changed.

use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll};

use tokio::runtime::{Builder, Handle};

use crate::db::fork::NoFork;

/// Used only with a [`NoFork`], so no child inherits it locked.
static SHUT_DOWN: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().build().expect("it opens nothing");
    let handle = runtime.handle().clone();
    runtime.shutdown_background();
    handle
});

/// A connection of the library, or one of its futures.
pub(super) struct Contained<T> {
    value: Option<T>,
    was_polled: bool,
}

impl<T> Contained<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), was_polled: false }
    }

    pub fn get(&mut self) -> &mut T {
        self.value.as_mut().expect("the value stays until drop")
    }
}

impl<F: Future + Unpin> Future for Contained<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _no_fork = NoFork::new();
        // A login opens its socket in its first poll, and needs the real runtime for that.
        let _runtime = std::mem::replace(&mut self.was_polled, true).then(|| SHUT_DOWN.enter());
        Pin::new(self.get()).poll(context)
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        let _no_fork = NoFork::new();
        // Nothing can be entered while the thread is ending, and then nothing is spawned either.
        let _runtime = Handle::try_current().is_ok().then(|| SHUT_DOWN.enter());
        self.value = None;
    }
}
