//! The state machine of a worker: claim an event, have it handled, record that, and claim the next.

use std::mem;
use std::time::Duration;

use super::context::{Context, Subject};
use super::job::Job;
use super::observation::{Ending, Failure, Problem};
use super::routes::Environment;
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
    /// It has claimed an event, and the environment depends on the event's account.
    NeedsEnvironment(Box<Job>),
    /// It has claimed an event that it must set aside.
    Unwanted(Box<Job>),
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
            State::NeedsEnvironment(ref job) => Step::find_environment(job.claim.event()),
            State::Unwanted(_) => Step::CallStore,
            State::Ended(ref result) => result.clone().map(|()| Step::Done(None))?,
            State::NeedsEvent | State::NeedsPause(_) if self.stopping => Step::Done(None),
            State::NeedsEvent => Step::CallStore,
            State::NeedsPause(pause) => {
                self.state = State::NeedsEvent;
                Step::Sleep(pause)
            }
        })
    }

    pub fn found_environment(&mut self, environment: Environment) {
        self.state = match mem::replace(&mut self.state, State::NeedsEvent) {
            State::NeedsEnvironment(job) if environment.ignores(job.claim.event()) => {
                State::Unwanted(job)
            }
            State::NeedsEnvironment(job) => State::Holding(job),
            state => state,
        };
    }

    /// A failed look-up spends an attempt, as a failed handler does.
    pub fn user_code_ended(&mut self, result: Result<(), Failure>) {
        self.state = match mem::replace(&mut self.state, State::NeedsEvent) {
            State::NeedsEnvironment(mut job) | State::Holding(mut job) => {
                job.end(result);
                State::Holding(job)
            }
            state => state,
        };
    }

    pub fn abandon(&mut self, failure: Failure) {
        self.stopping = true;
        match self.state {
            State::NeedsEnvironment(_) | State::Holding(_) => self.user_code_ended(Err(failure)),
            State::Unwanted(_) => {}
            _ => self.state = State::Ended(Ok(())),
        }
    }

    pub fn call_store(&mut self, context: &mut Context) {
        let state = match &self.state {
            State::NeedsEvent => self.claim(context),
            State::Holding(job) => self.record(context, job),
            State::Unwanted(job) => set_aside(context, &job.claim),
            _ => return,
        };
        self.state = state.unwrap_or_else(|error| self.after_error(context, error));
    }

    fn claim(&self, context: &mut Context) -> Result<State> {
        let engine = &context.engine;
        engine.check_has_routes()?;
        let inbox = engine.inbox()?;
        // Another provider's events in this namespace belong to another receiver's worker.
        match context.call_store(|| inbox.next_of(engine.provider()))? {
            Some(claim) => Ok(accept(context, claim)),
            None if self.until_idle => Ok(State::Ended(Ok(()))),
            None => Ok(State::NeedsPause(IDLE_PAUSE)),
        }
    }

    /// A success is recorded in the commit that claims the next event, which saves a sync.
    fn record(&self, context: &mut Context, job: &Job) -> Result<State> {
        if self.stopping || !matches!(job.result, Some(Ok(()))) {
            let _ = job.record(context);
            return Ok(State::NeedsEvent);
        }
        let (recorded, next) = context
            .call_store(|| Ok(context.engine.inbox()?.complete_and_next(&job.claim)))
            .unwrap_or_else(|error| (Err(error), None));
        let _ = job.observe_success(context, recorded);
        Ok(next.map_or(State::NeedsEvent, |claim| accept(context, claim)))
    }

    fn after_error(&self, context: &mut Context, error: Error) -> State {
        if self.until_idle || error.class() != ErrorClass::Store {
            return State::Ended(Err(error));
        }
        context.observe_problem(Subject::Store, Problem::Outage(error));
        State::NeedsPause(OUTAGE_PAUSE)
    }
}

fn accept(Context { engine, .. }: &Context, claim: Claim) -> State {
    let job = Box::new(Job::deferred(claim));
    let event = job.claim.event();
    if !engine.has_route(event) || engine.ignores(event) {
        State::Unwanted(job)
    } else if engine.needs_environment(event) {
        State::NeedsEnvironment(job)
    } else {
        State::Holding(job)
    }
}

fn set_aside(context: &mut Context, claim: &Claim) -> Result<State> {
    context.call_store(|| claim.leave_unmatched())?;
    let _ =
        context.observe_ending(Subject::Attempt(claim.event(), claim.attempts()), Ending::SetAside);
    Ok(State::NeedsEvent)
}
