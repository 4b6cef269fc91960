//! How a host drives a delivery, or one attempt of a worker.
//!
//! The core decides everything, but it cannot call a Python function or await a promise. So the
//! host (Rust's `Receiver`, or a binding) runs one loop: it asks [`Task::next_step`] for a [`Step`], does
//! it, and reports how the user's code ended. Only [`Task::call_store`] blocks.

use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::delivery::{Account, Delivery};
use super::engine::{Engine, Request};
use super::job::Ended;
use super::reply::Reply;
use super::report::{Failure, Report};
use super::routes::Environment;
use super::worker::Run;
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
    /// Log the report's line, and give its observation to the observers, if it has either.
    Report(Report),
    /// Return. A delivery has a reply, and an attempt has none.
    Done(Option<Reply>),
}

impl Step {
    pub(super) fn run_handlers(engine: &Engine, event: &Event) -> Self {
        Self::RunHandlers(event.clone(), engine.routes_for(event))
    }

    pub(super) fn find_environment(event: &Event) -> Self {
        Self::FindEnvironment(event.account().unwrap_or_default().to_owned())
    }
}

/// One delivery, or one attempt of a worker.
pub struct Task {
    context: Context,
    role: Role,
}

enum Role {
    Delivery(Delivery),
    Attempt(Run),
}

impl Task {
    /// Starts on a request. An error is the caller's misuse, and not an answer to the request.
    pub fn delivery(engine: &Arc<Engine>, request: Request, account: Account) -> Result<Self> {
        let mut context = Context::new(engine);
        let role = Role::Delivery(Delivery::new(&mut context, request, account)?);
        Ok(Self { context, role })
    }

    /// Starts on the event of [`Engine::query`]. From there on it is like any delivery.
    pub fn query(engine: &Arc<Engine>, event: Event) -> Self {
        Self { context: Context::new(engine), role: Role::Delivery(Delivery::of(engine, event)) }
    }

    /// Answers a request that could not be read.
    pub fn refusal(engine: &Arc<Engine>, error: Error) -> Self {
        let mut context = Context::new(engine);
        let role = Role::Delivery(Delivery::refused(&mut context, error));
        Self { context, role }
    }

    pub(super) fn attempt(engine: &Arc<Engine>, run: Run) -> Self {
        Self { context: Context::new(engine), role: Role::Attempt(run) }
    }

    /// What the host must do next.
    pub fn next_step(&mut self) -> Step {
        if let Some(report) = self.context.take_report() {
            return Step::Report(report);
        }
        self.context.start_clock();
        match &mut self.role {
            Role::Delivery(delivery) => delivery.next(&self.context),
            Role::Attempt(run) => run.next(&self.context),
        }
    }

    /// Does a [`Step::CallStore`]. Its deadline counts from when that step was given.
    pub fn call_store(&mut self) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.call_store(&mut self.context),
            Role::Attempt(run) => run.call_store(&mut self.context),
        }
        self.context.report_store();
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
            (_, Err(error)) => {
                let failure = Failure::from(error.to_string());
                self.failed(Failure { thrown: Some(Arc::new(error)), ..failure })
            }
            (Role::Delivery(delivery), Ok(found)) => delivery.found_environment(found),
            (Role::Attempt(run), Ok(found)) => run.found_environment(found),
        }
    }

    /// Reports that every handler returned.
    pub fn handled(&mut self) {
        self.user_code_ended(Ended::Returned);
    }

    /// Reports that the user's code of the last step failed. No further handler should run.
    pub fn failed(&mut self, failure: Failure) {
        self.user_code_ended(Ended::Failed(failure));
    }

    /// Reports that the user's code of the last step threw `RetryLater`.
    pub fn put_off(&mut self, delay: Duration) {
        self.user_code_ended(Ended::PutOff(delay));
    }

    /// Reports that the host cannot go on: it was cancelled, or its process is ending. The steps
    /// that remain only give back the event in hand, which spares its next attempt a wait for the
    /// lease.
    pub fn abandon(&mut self, failure: Failure) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.abandon(failure),
            Role::Attempt(run) => run.end(Ended::Failed(failure)),
        }
    }

    fn user_code_ended(&mut self, ended: Ended) {
        match &mut self.role {
            Role::Delivery(delivery) => delivery.user_code_ended(&mut self.context, ended),
            Role::Attempt(run) => run.end(ended),
        }
    }
}
