//! The state machine of a worker: claim an event, have it handled, record that, and claim the next.

use std::time::Duration;

use super::context::{Context, Subject};
use super::job::Job;
use super::observation::{Ending, Failure, Problem};
use super::task::Step;
use crate::{Claim, Error, ErrorClass, Result};

/// How long a worker sleeps when nothing is due.
const IDLE_PAUSE: Duration = Duration::from_millis(200);

/// How long it sleeps when the store is down.
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Worker {
    /// Whether it ends when nothing is due, or the store is down, instead of sleeping.
    until_idle: bool,
    /// Once told to stop it claims nothing, so no event is left waiting for a lease to end.
    stopping: bool,
    state: State,
}

enum State {
    NeedsEvent,
    NeedsPause(Duration),
    Holding(Box<Job>),
    Ended(Result<()>),
}

impl Worker {
    pub fn new(until_idle: bool) -> Self {
        Self { until_idle, stopping: false, state: State::NeedsEvent }
    }

    pub fn next(&mut self, context: &Context, stop: bool) -> Result<Step> {
        self.stopping |= stop;
        Ok(match self.state {
            State::Holding(ref job) => job.step(context),
            State::Ended(ref result) => result.clone().map(|()| Step::Done(None))?,
            State::NeedsEvent | State::NeedsPause(_) if self.stopping => Step::Done(None),
            State::NeedsEvent => Step::CallStore,
            State::NeedsPause(pause) => {
                self.state = State::NeedsEvent;
                Step::Sleep(pause)
            }
        })
    }

    pub fn handlers_ended(&mut self, result: Result<(), Failure>) {
        if let State::Holding(job) = &mut self.state {
            job.end(result);
        }
    }

    pub fn abandon(&mut self, failure: Failure) {
        self.stopping = true;
        match &mut self.state {
            State::Holding(job) => job.end(Err(failure)),
            state => *state = State::Ended(Ok(())),
        }
    }

    pub fn call_store(&mut self, context: &mut Context) {
        let state = match &self.state {
            State::NeedsEvent => self.claim(context),
            State::Holding(job) => self.record(context, job),
            State::NeedsPause(_) | State::Ended(_) => return,
        };
        self.state = state.unwrap_or_else(|error| self.after_error(context, error));
    }

    fn claim(&self, context: &mut Context) -> Result<State> {
        let engine = &context.engine;
        engine.check_has_routes()?;
        let inbox = engine.inbox()?;
        // Another provider's events in this namespace belong to another receiver's worker.
        match context.call_store(|| inbox.next_of(engine.provider()))? {
            Some(claim) => accept(context, claim),
            None if self.until_idle => Ok(State::Ended(Ok(()))),
            None => Ok(State::NeedsPause(IDLE_PAUSE)),
        }
    }

    /// A success is recorded in the commit that claims the next event, which saves a sync.
    fn record(&self, context: &mut Context, job: &Job) -> Result<State> {
        if self.stopping || !matches!(job.result, Some(Ok(()))) {
            job.record(context);
            return Ok(State::NeedsEvent);
        }
        let (recorded, next) = context
            .call_store(|| Ok(context.engine.inbox()?.complete_and_next(&job.claim)))
            .unwrap_or_else(|error| (Err(error), None));
        job.observe_success(context, recorded);
        next.map_or(Ok(State::NeedsEvent), |claim| accept(context, claim))
    }

    fn after_error(&self, context: &mut Context, error: Error) -> State {
        if self.until_idle || error.class() != ErrorClass::Store {
            return State::Ended(Err(error));
        }
        context.observe_problem(Subject::Store, Problem::Outage(error));
        State::NeedsPause(OUTAGE_PAUSE)
    }
}

/// Makes a job of a claimed event, or sets it aside if no handler wants it.
fn accept(context: &mut Context, claim: Claim) -> Result<State> {
    let event = claim.event();
    if context.engine.has_route(event) && !context.engine.ignores(event) {
        return Ok(State::Holding(Box::new(Job::deferred(claim))));
    }
    // This is a second call, made on the thread that the first already has.
    context.start_clock();
    context.call_store(|| claim.leave_unmatched())?;
    context.observe_ending(Subject::Attempt(event, claim.attempts()), Ending::SetAside);
    Ok(State::NeedsEvent)
}
