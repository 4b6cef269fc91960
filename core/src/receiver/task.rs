//! How a host drives a delivery or a worker.
//!
//! The core decides everything, but it cannot call a Python function or await a promise. So the
//! host (Rust's `Receiver`, or a binding) runs one loop: it asks [`Task::next`] for a [`Step`], does
//! it, and reports how the user's code ended. Only [`Task::call_store`] blocks.

use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::delivery::{Account, Delivery};
use super::engine::{Engine, Request};
use super::observation::{Failure, Observation};
use super::reply::Reply;
use super::routes::Environment;
use super::worker::Worker;
use crate::{Error, Event, Result};

/// What the host must do next.
#[derive(Debug)]
pub enum Step {
    /// Call the user's function for the request's account, then [`Task::found_account`].
    FindAccount,
    /// Call the user's function for this account's secrets, then [`Task::found_secrets`].
    FindSecrets(String),
    /// Call the user's function for this account's environment, then [`Task::found_environment`].
    FindEnvironment(String),
    /// Call the handlers of these routes in order, then [`Task::handled`]. A stale event may have
    /// none.
    RunHandlers(Event, Vec<usize>),
    /// Call [`Task::call_store`], on a thread that may block.
    CallStore,
    /// Sleep for this long.
    Sleep(Duration),
    /// Log the observation's line, if it has one.
    Observe(Observation),
    /// Return. A delivery has a reply, and a worker has none.
    Done(Option<Reply>),
}

impl Step {
    pub(super) fn find_environment(event: &Event) -> Self {
        Self::FindEnvironment(event.account().unwrap_or_default().to_owned())
    }
}

/// One delivery, or one run of a worker.
pub struct Task {
    context: Context,
    role: Role,
}

enum Role {
    Delivery(Delivery),
    Worker(Worker),
}

impl Task {
    /// Starts on a request. An error is the caller's misuse, and not an answer to the request.
    pub fn delivery(engine: &Arc<Engine>, request: Request, account: Account) -> Result<Self> {
        let mut context = Context::new(engine);
        let role = Role::Delivery(Delivery::new(&mut context, request, account)?);
        Ok(Self { context, role })
    }

    /// Answers a request that could not be read.
    pub fn refusal(engine: &Arc<Engine>, error: Error) -> Self {
        let mut context = Context::new(engine);
        let role = Role::Delivery(Delivery::refused(&mut context, error));
        Self { context, role }
    }

    /// Starts on the deferred events, for good or until none is due.
    pub fn worker(engine: &Arc<Engine>, until_idle: bool) -> Self {
        Self { context: Context::new(engine), role: Role::Worker(Worker::new(until_idle)) }
    }

    /// The next step. With `stop`, a worker finishes the event in hand and claims no other.
    ///
    /// An error ends a worker: it is a misconfiguration, or an outage during a run until idle.
    pub fn next(&mut self, stop: bool) -> Result<Step> {
        if let Some(observation) = self.context.take_observation() {
            return Ok(Step::Observe(observation));
        }
        self.context.start_clock();
        match &mut self.role {
            Role::Delivery(delivery) => Ok(delivery.next(&self.context)),
            Role::Worker(worker) => worker.next(&self.context, stop),
        }
    }

    /// Does a [`Step::CallStore`]. Its deadline counts from when that step was given.
    pub fn call_store(&mut self) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.call_store(&mut self.context),
            Role::Worker(worker) => worker.call_store(&mut self.context),
        }
        self.context.observe_store();
    }

    /// Takes what the user's function gave, or the error if that was not text.
    pub fn found_account(&mut self, account: Result<Option<&str>>) {
        if let Role::Delivery(delivery) = &mut self.role {
            delivery.found_account(&mut self.context, account);
        }
    }

    /// Takes what the user's function gave, or the error if that was not text.
    pub fn found_secrets(&mut self, secrets: Result<Vec<&str>>) {
        if let Role::Delivery(delivery) = &mut self.role {
            delivery.found_secrets(&mut self.context, secrets);
        }
    }

    /// Takes what the user's function gave, or the error if that was no environment.
    pub fn found_environment(&mut self, found: Result<Environment>) {
        match (&mut self.role, found) {
            (_, Err(error)) => self.failed(error.to_string().into()),
            (Role::Delivery(delivery), Ok(found)) => {
                delivery.found_environment(&mut self.context, found)
            }
            (Role::Worker(worker), Ok(found)) => worker.found_environment(found),
        }
    }

    /// Reports that every handler returned.
    pub fn handled(&mut self) {
        self.user_code_ended(Ok(()));
    }

    /// Reports that the user's code of the last step failed. No further handler should run.
    pub fn failed(&mut self, failure: Failure) {
        self.user_code_ended(Err(failure));
    }

    /// Reports that the host cannot go on: it was cancelled, or its process is ending. The steps
    /// that remain only give back the event in hand, which spares its next attempt a wait for the
    /// lease.
    pub fn abandon(&mut self, failure: Failure) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.abandon(failure),
            Role::Worker(worker) => worker.abandon(failure),
        }
    }

    fn user_code_ended(&mut self, result: Result<(), Failure>) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.user_code_ended(&mut self.context, result),
            Role::Worker(worker) => worker.user_code_ended(result),
        }
    }
}
