//! Reports a hung handler while it blocks the thread that drives its worker.

use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::{mem, process};

use parking_lot::Mutex;

use super::IDLE_PAUSE;
use super::attempt::Attempt;
use crate::receiver::log::Log;

/// The attempt that a worker started last.
pub(super) type Latest = Arc<Mutex<Weak<Attempt>>>;

/// A thread, which ends when this is dropped.
pub struct Watchdog {
    running: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    process: u32,
}

impl Watchdog {
    /// Where no thread can be started, the worker runs unwatched.
    pub(super) fn start(latest: Latest, write: impl Fn(Log) + Send + 'static) -> Self {
        let (keep_alive, dropped) = mpsc::channel();
        let watch = move || {
            while dropped.recv_timeout(IDLE_PAUSE) == Err(Timeout) {
                let attempt = latest.lock().upgrade();
                attempt.and_then(|it| it.take_overdue_report()?.log()).map(&write);
            }
        };
        let thread = thread::Builder::new().name("fiscalhook-watch".into()).spawn(watch);
        Self { running: thread.ok().map(|thread| (keep_alive, thread)), process: process::id() }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        match self.running.take() {
            Some((keep_alive, thread)) if self.process == process::id() => {
                drop(keep_alive);
                let _ = thread.join();
            }
            // A forked child has no such thread.
            inherited => mem::forget(inherited),
        }
    }
}
