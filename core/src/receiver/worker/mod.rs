//! The state machine of a worker: it keeps its slots filled from its receivers' inboxes.
//!
//! The host runs one loop over [`Worker::next_step`]. Each claimed event comes to it as a [`Task`], to
//! be run in a slot: a thread, an asyncio task or a promise. Only [`Worker::call_store`] blocks.

mod attempt;
mod source;
mod watchdog;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use self::attempt::Attempt;
pub(super) use self::attempt::Run;
use self::source::Source;
use self::watchdog::Latest;
pub use self::watchdog::Watchdog;
use super::engine::Engine;
use super::job::Ended;
use super::log::Log;
use super::report::{Failure, Finding, Report};
use super::task::Task;
use crate::{Error, ErrorClass, Outcome, Result};

/// How often a worker looks for events when none is due, and for a request to stop.
const IDLE_PAUSE: Duration = Duration::from_millis(200);

/// Handlers that start together and are quick also end together. So the first of them to end waits
/// this long from their start, and they share one exchange.
const GATHER_TIME: Duration = Duration::from_millis(2);

const MAX_CONCURRENCY: usize = 1000;

/// What a run of a worker did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Events whose handlers returned, stale ones included.
    pub handled: u64,
    /// Attempts in which a handler failed. Being put off is no failure.
    pub failed: u64,
    /// Events that became dead.
    pub dead: u64,
}

/// How a worker runs.
#[derive(Debug, Clone, Copy)]
pub struct WorkerSettings {
    /// How many events it handles at once.
    pub concurrency: usize,
    /// After this long it claims nothing more.
    pub max_time: Option<Duration>,
    /// Whether it ends when nothing is due, or a store is down, instead of waiting.
    pub until_idle: bool,
    /// Whether the host can go on without a handler that has outlasted its lease. A thread cannot
    /// be left behind, but a promise can.
    pub is_async: bool,
}

/// What the host must do next. A number is a receiver's place in the worker's list.
pub enum WorkStep {
    /// Drive the task to its end in a free slot, with this receiver's functions.
    Run(usize, Box<Task>),
    /// Call [`Worker::call_store`], on a thread that may block.
    CallStore,
    /// Sleep for this long, or until a task ends.
    Wait(Duration),
    /// As [`Step::Report`](super::task::Step::Report), for this receiver.
    Report(usize, Box<Report>),
    /// Return.
    Done(Summary),
}

/// One run of a worker.
pub struct Worker {
    settings: WorkerSettings,
    sources: Vec<Source>,
    /// The source that is offered the free slots first.
    first_source: usize,
    unstarted: VecDeque<(usize, Arc<Attempt>)>,
    latest: Latest,
    started_at: Instant,
    last_run_at: Instant,
    /// It then claims nothing, so no event is left waiting for a lease to end.
    is_stopping: bool,
    error: Option<Error>,
    summary: Summary,
}

impl Worker {
    /// Starts on the deferred events of these receivers.
    pub fn new(engines: &[Arc<Engine>], settings: WorkerSettings) -> Result<Self> {
        if engines.is_empty() {
            return Err(Error::config("work needs at least one receiver"));
        }
        check_concurrency(settings.concurrency)?;
        Ok(Self {
            settings,
            sources: engines.iter().map(Source::new).collect(),
            first_source: 0,
            unstarted: VecDeque::new(),
            latest: Latest::default(),
            started_at: Instant::now(),
            last_run_at: Instant::now(),
            is_stopping: false,
            error: None,
            summary: Summary::default(),
        })
    }

    /// For a host that runs its one slot on the thread of its loop, which a hung handler blocks.
    pub fn watch(&self, write: impl Fn(Log) + Send + 'static) -> Watchdog {
        Watchdog::start(Arc::clone(&self.latest), write)
    }

    /// With `stop`, the worker finishes the events in hand and claims no other.
    ///
    /// An error comes in place of [`WorkStep::Done`]: it is a misconfiguration, or an outage during
    /// a run until idle.
    pub fn next_step(&mut self, stop: bool) -> Result<WorkStep> {
        let time_left =
            self.settings.max_time.map(|it| it.saturating_sub(self.started_at.elapsed()));
        self.is_stopping |= stop || time_left == Some(Duration::ZERO);
        let mut sources = self.sources.iter_mut().enumerate();
        if let Some((number, report)) = sources.find_map(|(at, it)| Some((at, it.take_report()?))) {
            self.summary.count(&report);
            return Ok(WorkStep::Report(number, Box::new(report)));
        }
        if let Some((number, attempt)) = self.unstarted.pop_front() {
            (*self.latest.lock(), self.last_run_at) = (Arc::downgrade(&attempt), Instant::now());
            let engine = Arc::clone(&attempt.engine);
            return Ok(WorkStep::Run(number, Box::new(Task::attempt(&engine, Run::new(attempt)))));
        }

        // An attempt may end at any moment, so this is read before the endings are.
        let running = self.running();
        let is_idle = self.settings.until_idle && self.sources.iter().all(Source::is_drained);
        if running == 0
            && (self.is_stopping || is_idle)
            && !self.sources.iter().any(Source::has_endings)
        {
            self.attempts().for_each(|attempt| attempt.is_left_behind.store(true, Relaxed));
            return self.error.clone().map_or(Ok(WorkStep::Done(self.summary)), Err);
        }
        let may_claim = !self.is_stopping && running < self.settings.concurrency;
        if !self.sources.iter().any(|source| source.wants_call(may_claim, self.is_stopping)) {
            let time_left = time_left.filter(|_| !self.is_stopping);
            return Ok(WorkStep::Wait(time_left.unwrap_or(IDLE_PAUSE).min(IDLE_PAUSE)));
        }
        Ok(match GATHER_TIME.checked_sub(self.last_run_at.elapsed()) {
            Some(pause) if running > 0 => WorkStep::Wait(pause),
            _ => WorkStep::CallStore,
        })
    }

    /// Does a [`WorkStep::CallStore`]: one exchange for each receiver that needs one. They share the
    /// free slots, and take turns at being first.
    pub fn call_store(&mut self) {
        if let Err(error) = self.sources.iter().try_for_each(|it| it.engine().check_has_routes()) {
            return self.end_with(error);
        }
        let count = self.sources.len();
        let wanting: Vec<_> = (self.first_source..self.first_source + count)
            .map(|number| number % count)
            .filter(|&number| self.sources[number].wants_call(true, self.is_stopping))
            .collect();
        for (place, &number) in wanting.iter().enumerate() {
            let free =
                if self.is_stopping { 0 } else { self.settings.concurrency - self.running() };
            let slots = free.div_ceil(wanting.len() - place);
            if slots > 0 {
                self.first_source = number + 1;
            } else if !self.sources[number].has_endings() {
                continue;
            }
            match self.sources[number].exchange(slots) {
                Ok(claimed) => self.unstarted.extend(claimed.into_iter().map(|it| (number, it))),
                Err(error) => self.after_error(number, error),
            }
        }
    }

    /// Reports that the host cannot go on, and that no handler is running any more: it was
    /// cancelled, or its process is ending. The steps that remain only give back the events in hand,
    /// which spares them a wait for their leases.
    pub fn abandon(&mut self, failure: &Failure) {
        self.is_stopping = true;
        for (_, attempt) in self.unstarted.drain(..) {
            attempt.end(Some(Ended::PutOff(Duration::ZERO)));
        }
        self.attempts().for_each(|attempt| attempt.end(Some(Ended::Failed(failure.clone()))));
    }

    fn after_error(&mut self, number: usize, error: Error) {
        if self.settings.until_idle || error.class() != ErrorClass::Store {
            self.end_with(error.clone());
        }
        if self.is_stopping {
            self.sources[number].give_up(&error);
        } else {
            self.sources[number].wait_out(error);
        }
    }

    fn end_with(&mut self, error: Error) {
        self.error.get_or_insert(error);
        self.is_stopping = true;
    }

    /// How many slots are taken.
    fn running(&self) -> usize {
        let is_left = |attempt: &Attempt| self.settings.is_async && attempt.is_overdue();
        self.attempts().filter(|attempt| !attempt.has_ended() && !is_left(attempt)).count()
    }

    fn attempts(&self) -> impl Iterator<Item = &Arc<Attempt>> {
        self.sources.iter().flat_map(|source| &source.attempts)
    }
}

/// Checks a worker's number of slots.
pub fn check_concurrency(concurrency: usize) -> Result<()> {
    if !(1..=MAX_CONCURRENCY).contains(&concurrency) {
        return Err(Error::config(format!("concurrency must be from 1 to {MAX_CONCURRENCY}")));
    }
    Ok(())
}

impl Summary {
    fn count(&mut self, report: &Report) {
        let Finding::Ending(ending) = &report.finding else { return };
        let outcome = ending.reply().outcome();
        self.handled += u64::from(matches!(outcome, Outcome::Handled | Outcome::Stale));
        self.failed += u64::from(outcome == Outcome::HandlerFailed);
        self.dead += u64::from(ending.is_dead());
    }
}
