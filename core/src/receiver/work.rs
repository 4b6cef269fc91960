//! Rust's own host for a worker, whose slots are threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::task::Task;
use super::worker::{Summary, WorkStep, Worker, WorkerSettings};
use super::{Receiver, write};
use crate::{Error, ErrorCode, Result};

/// How [`work`] runs. The default is one event at a time, for good.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct WorkOptions<'a> {
    settings: WorkerSettings,
    stop: Option<&'a AtomicBool>,
}

impl Default for WorkOptions<'_> {
    fn default() -> Self {
        let settings =
            WorkerSettings { concurrency: 1, max_time: None, until_idle: false, is_async: false };
        Self { settings, stop: None }
    }
}

impl<'a> WorkOptions<'a> {
    /// How many events are handled at once, up to 1,000. With 1, the handlers run on the calling
    /// thread.
    pub fn concurrency(mut self, concurrency: usize) -> Self {
        self.settings.concurrency = concurrency;
        self
    }

    /// Stops after this long, which suits cron.
    pub fn max_time(mut self, max_time: Duration) -> Self {
        self.settings.max_time = Some(max_time);
        self
    }

    /// Stops as soon as no event is due. An outage of a store is then an error.
    pub fn until_idle(mut self, until_idle: bool) -> Self {
        self.settings.until_idle = until_idle;
        self
    }

    /// Stops once this is set, which your SIGTERM handler can do.
    pub fn stop(mut self, stop: &'a AtomicBool) -> Self {
        self.stop = Some(stop);
        self
    }
}

/// Handles the deferred events of one or more receivers. When it stops, it first finishes the
/// events in hand. An outage of a store is waited out.
///
/// ```
/// use fiscalhook::{Environment, Provider, Receiver, WorkOptions, testing};
///
/// let builder = Receiver::builder(Provider::Emitza, ":memory:", Environment::Any);
/// let mut hooks = builder.deferred(true).secrets(["whsec_example"])?;
/// hooks.on("authorized", |event| Ok(println!("attempt {}", event.attempt())))?;
/// let sample = testing::delivery(Provider::Emitza, "nfe.authorized", "whsec_example").build()?;
/// assert_eq!(hooks.handle(&sample.body, &sample.headers).status(), 200);
///
/// let options = WorkOptions::default().concurrency(16).until_idle(true);
/// assert_eq!(fiscalhook::work(&[&hooks], options)?.handled, 1);
/// # Ok::<(), fiscalhook::Error>(())
/// ```
pub fn work(receivers: &[&Receiver], options: WorkOptions<'_>) -> Result<Summary> {
    let engines: Vec<_> = receivers.iter().map(|it| Arc::clone(&it.engine)).collect();
    let worker = Worker::new(&engines, options.settings)?;
    let (wake, woken) = mpsc::channel();
    if options.settings.concurrency == 1 {
        let _watchdog = worker.watch(write);
        let run = |receiver: &Receiver, task| _ = receiver.drive(task);
        return drive(worker, receivers, options, &woken, run);
    }

    let (hand_out, tasks) = mpsc::channel::<(&Receiver, Task)>();
    let tasks = Mutex::new(tasks);
    let next_task = || tasks.lock().recv().ok();
    let slot = || {
        while let Some((receiver, task)) = next_task() {
            let _ = receiver.drive(task);
            let _ = wake.send(());
        }
    };
    thread::scope(|scope| {
        // Dropping it ends the threads.
        let hand_out = hand_out;
        for _ in 0..options.settings.concurrency {
            thread::Builder::new().spawn_scoped(scope, slot).map_err(|error| {
                Error::new(ErrorCode::InternalError, format!("could not start a thread: {error}"))
            })?;
        }
        drive(worker, receivers, options, &woken, |receiver, task| {
            _ = hand_out.send((receiver, task))
        })
    })
}

fn drive<'a>(
    mut worker: Worker,
    receivers: &[&'a Receiver],
    options: WorkOptions<'_>,
    woken: &mpsc::Receiver<()>,
    run: impl Fn(&'a Receiver, Task),
) -> Result<Summary> {
    loop {
        woken.try_iter().for_each(drop);
        match worker.next_step(options.stop.is_some_and(|stop| stop.load(Relaxed)))? {
            WorkStep::Run(number, task) => run(receivers[number], *task),
            WorkStep::CallStore => worker.call_store(),
            WorkStep::Wait(pause) => _ = woken.recv_timeout(pause),
            WorkStep::Report(number, report) => receivers[number].report(&report),
            WorkStep::Done(summary) => return Ok(summary),
        }
    }
}
