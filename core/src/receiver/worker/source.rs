//! One receiver of a worker: the events that it holds, and when its store is next called.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::IDLE_PAUSE;
use super::attempt::Attempt;
use crate::error::guard;
use crate::receiver::context::{Context, Subject};
use crate::receiver::engine::Engine;
use crate::receiver::report::{Ending, Problem, Report};
use crate::store::{Exchanged, Found};
use crate::{Error, Outcome, Result};

/// How long a store that is down is left alone.
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Source {
    context: Context,
    /// Those that are running, and those that have ended and are not yet recorded.
    pub attempts: Vec<Arc<Attempt>>,
    state: State,
}

enum State {
    /// More events may be due.
    Busy,
    /// Nothing more was due, so it is asked again only at this time, or when an attempt ends.
    Drained(Instant),
    Down(Instant),
}

impl Source {
    pub fn new(engine: &Arc<Engine>) -> Self {
        Self { context: Context::new(engine), attempts: Vec::new(), state: State::Busy }
    }

    pub fn engine(&self) -> &Engine {
        &self.context.engine
    }

    pub fn is_drained(&self) -> bool {
        matches!(self.state, State::Drained(_))
    }

    pub fn has_endings(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.has_ended())
    }

    /// Whether there is a reason to call its store now.
    pub fn wants_call(&self, may_claim: bool, is_stopping: bool) -> bool {
        match self.state {
            State::Down(until) if !is_stopping && Instant::now() < until => false,
            _ if self.has_endings() => true,
            State::Drained(until) => may_claim && Instant::now() >= until,
            State::Busy | State::Down(_) => may_claim,
        }
    }

    pub fn take_report(&mut self) -> Option<Report> {
        let overdue = || self.attempts.iter().find_map(|attempt| attempt.take_overdue_report());
        self.context.take_report().or_else(overdue)
    }

    /// Records the attempts that have ended, and gives the new ones that need a slot. After an
    /// error, endings that are not recorded are kept for the next call.
    pub fn exchange(&mut self, slots: usize) -> Result<Vec<Arc<Attempt>>> {
        let (ended, running): (Vec<_>, Vec<_>) =
            self.attempts.iter().cloned().partition(|attempt| attempt.has_ended());
        let endings: Vec<_> = ended.iter().map(|attempt| attempt.ending()).collect();
        // A handler that outlasts its lease must not be joined by a second one from this worker.
        let busy: Vec<_> = running.iter().map(|attempt| attempt.claim.queue_key()).collect();
        let engine = Arc::clone(&self.context.engine);
        let call =
            |slots| guard(|| engine.inbox()?.exchange(engine.provider(), &endings, slots, &busy));

        let (exchanged, error) = match call(slots) {
            // The fault may lie in the next events, which must not undo the work that is done.
            Err(error) if slots > 0 && !endings.is_empty() => (call(0)?, Some(error)),
            result => (result?, None),
        };
        self.attempts = running;
        let claimed = self.accept(&ended, exchanged);
        error.map_or(Ok(claimed), Err)
    }

    pub fn wait_out(&mut self, outage: Error) {
        self.engine().is_worker_connected.store(false, Relaxed);
        self.context.report_problem(Subject::Store, Problem::Outage(outage));
        self.state = State::Down(Instant::now() + OUTAGE_PAUSE);
    }

    /// Reports the endings that are not recorded, whose events stay held until their leases end.
    pub fn give_up(&mut self, error: &Error) {
        for attempt in self.attempts.extract_if(.., |attempt| attempt.has_ended()) {
            attempt.report(&mut self.context, Err(error.clone()));
        }
    }

    fn accept(&mut self, ended: &[Arc<Attempt>], exchanged: Exchanged) -> Vec<Arc<Attempt>> {
        self.state = match exchanged.may_have_more {
            true => State::Busy,
            false => State::Drained(Instant::now() + IDLE_PAUSE),
        };
        self.engine().is_worker_connected.store(true, Relaxed);
        self.context.report_store();
        for (attempt, recorded) in ended.iter().zip(exchanged.ended) {
            attempt.report(&mut self.context, recorded);
        }
        let mut claimed = Vec::new();
        for found in exchanged.found {
            let (event, ending) = match found {
                Found::Claimed(claim) => {
                    claimed.push(Arc::new(Attempt::new(&self.context.engine, *claim)));
                    continue;
                }
                Found::Buried(event, error) => (event, Ending::Buried(error)),
                Found::Skipped(event) => {
                    let outcome = Outcome::of_repeat(&event);
                    (event, Ending::Ordinary(outcome))
                }
            };
            let _ = self.context.report_ending(Subject::Attempt(&event, Duration::ZERO), ending);
        }
        self.attempts.extend_from_slice(&claimed);
        claimed.retain(|attempt| !attempt.has_ended());
        claimed
    }
}
