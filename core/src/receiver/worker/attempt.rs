//! One claimed event of a worker. The task that runs its handlers leaves their ending here, and the
//! worker's next exchange records it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::receiver::context::{Context, Subject};
use crate::receiver::engine::Engine;
use crate::receiver::job::Ended;
use crate::receiver::report::{Ending, Problem, Report, Retry};
use crate::receiver::routes::Environment;
use crate::receiver::task::Step;
use crate::store::End;
use crate::{Claim, EntryState, Event, Result};

pub(super) struct Attempt {
    pub claim: Claim,
    pub engine: Arc<Engine>,
    claimed_at: Instant,
    /// How the handlers ended, or `None` if none wants the event, and the time that they took.
    ended: OnceLock<(Option<Ended>, Duration)>,
    was_reported_overdue: AtomicBool,
    /// Its worker has returned without it, so its own task must record its ending.
    pub is_left_behind: AtomicBool,
}

impl Attempt {
    pub fn new(engine: &Arc<Engine>, claim: Claim) -> Self {
        let attempt = Self {
            claim,
            engine: Arc::clone(engine),
            claimed_at: Instant::now(),
            ended: OnceLock::new(),
            was_reported_overdue: false.into(),
            is_left_behind: false.into(),
        };
        if !engine.has_route(attempt.event()) || engine.ignores(attempt.event()) {
            attempt.end(None);
        }
        attempt
    }

    /// The first ending counts, so abandoning an attempt does not undo handlers that have returned.
    pub fn end(&self, ended: Option<Ended>) {
        let _ = self.ended.set((ended, self.claimed_at.elapsed()));
    }

    pub fn has_ended(&self) -> bool {
        self.ended.get().is_some()
    }

    /// Whether its handlers have outlasted their lease.
    pub fn is_overdue(&self) -> bool {
        !self.has_ended() && self.claimed_at.elapsed() >= self.engine.dedup.lease()
    }

    /// Given once, to whoever first asks after the lease's end.
    pub fn take_overdue_report(&self) -> Option<Report> {
        if !self.is_overdue() || self.was_reported_overdue.swap(true, Relaxed) {
            return None;
        }
        let (mut context, lease) = (Context::new(&self.engine), self.engine.dedup.lease());
        context.report_problem(Subject::Attempt(self.event(), lease), Problem::Overdue(lease));
        context.take_report()
    }

    /// What the store must record, once it has ended.
    pub fn ending(&self) -> (&Claim, End) {
        let end = match &self.result().0 {
            None => End::Unmatched,
            Some(Ended::Returned) => End::Done,
            Some(Ended::Failed(failure)) => End::Failed(failure.message.clone()),
            Some(Ended::PutOff(delay)) => End::PutOff(*delay),
        };
        (&self.claim, end)
    }

    /// `recorded` is the store's answer to its [`ending`](Self::ending).
    pub fn report(&self, context: &mut Context, recorded: Result<EntryState>) {
        let (ended, took) = self.result();
        let subject = Subject::Attempt(self.event(), *took);
        let retry = if recorded == Ok(EntryState::Dead) { Retry::Never } else { Retry::ByWorker };
        let _ = match (ended, recorded) {
            (Some(ended), recorded) => ended.report(context, subject, recorded.map(drop), retry),
            (None, Ok(_)) => context.report_ending(subject, Ending::SetAside),
            (None, Err(error)) => {
                return context.report_problem(subject, Problem::NotReleased(error));
            }
        };
    }

    fn result(&self) -> &(Option<Ended>, Duration) {
        self.ended.get().expect("an attempt is recorded after it ends")
    }

    fn event(&self) -> &Event {
        self.claim.event()
    }
}

/// An attempt as its task sees it: perhaps a look-up of the environment, and then the handlers.
pub(in crate::receiver) struct Run {
    attempt: Arc<Attempt>,
    needs_environment: bool,
}

impl Run {
    pub(super) fn new(attempt: Arc<Attempt>) -> Self {
        Self { needs_environment: attempt.engine.needs_environment(attempt.event()), attempt }
    }

    pub fn next(&self, context: &Context) -> Step {
        let attempt = &self.attempt;
        match attempt.has_ended() {
            true if attempt.is_left_behind.swap(false, Relaxed) => Step::CallStore,
            true => Step::Done(None),
            false if self.needs_environment => Step::find_environment(attempt.event()),
            false => Step::run_handlers(&context.engine, attempt.event()),
        }
    }

    pub fn found_environment(&mut self, environment: Environment) {
        self.needs_environment = false;
        if environment.ignores(self.attempt.event()) {
            self.attempt.end(None);
        }
    }

    /// A failed look-up spends an attempt, as a failed handler does.
    pub fn end(&self, ended: Ended) {
        self.attempt.end(Some(ended));
    }

    pub fn call_store(&self, context: &mut Context) {
        let engine = &self.attempt.engine;
        let recorded = context.call_store(|| {
            let endings = [self.attempt.ending()];
            engine.inbox()?.exchange(engine.provider(), &endings, 0, &[])?.ended.swap_remove(0)
        });
        self.attempt.report(context, recorded);
    }
}
