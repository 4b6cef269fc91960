//! A claimed event on its way through the handlers, inline or in a worker.

use super::context::{Context, Subject};
use super::observation::{Ending, Failure, Problem, Retry};
use super::reply::Reply;
use super::task::Step;
use crate::{Claim, Outcome, Result};

pub(super) struct Job {
    pub claim: Claim,
    /// Whether a worker took it from the inbox.
    deferred: bool,
    /// How the handlers ended, once they have.
    pub result: Option<Result<(), Failure>>,
}

impl Job {
    pub fn inline(claim: Claim) -> Self {
        Self { claim, deferred: false, result: None }
    }

    pub fn deferred(claim: Claim) -> Self {
        Self { claim, deferred: true, result: None }
    }

    /// First the handlers run, and then the store records how they ended.
    pub fn step(&self, context: &Context) -> Step {
        let event = self.claim.event();
        match self.result {
            None => Step::RunHandlers(event.clone(), context.engine.routes_for(event)),
            Some(_) => Step::CallStore,
        }
    }

    /// The first report counts, so abandoning a job does not undo handlers that have returned.
    pub fn end(&mut self, result: Result<(), Failure>) {
        self.result.get_or_insert(result);
    }

    /// Records how the handlers ended.
    pub fn record(&self, context: &mut Context) -> Reply {
        match self.result.as_ref().expect("the store is called after the handlers") {
            Ok(()) => {
                let recorded = context.call_store(|| self.claim.complete());
                self.observe_success(context, recorded)
            }
            Err(failure) => self.record_failure(context, failure),
        }
    }

    /// `recorded` is the store's answer to completing the claim.
    pub fn observe_success(&self, context: &mut Context, recorded: Result<()>) -> Reply {
        let ending = match recorded {
            Ok(()) if self.claim.event().stale() => Ending::Ordinary(Outcome::Stale),
            Ok(()) => Ending::Ordinary(Outcome::Handled),
            Err(error) => Ending::NotRecorded(error),
        };
        context.observe_ending(self.subject(), ending)
    }

    fn record_failure(&self, context: &mut Context, failure: &Failure) -> Reply {
        let retry = match self.deferred {
            false => Retry::ByPlatform,
            true if self.claim.is_last_attempt() => Retry::Never,
            true => Retry::ByWorker,
        };
        let recorded = context.call_store(|| match retry {
            Retry::ByPlatform => self.claim.release(),
            Retry::ByWorker | Retry::Never => self.claim.fail(&failure.message),
        });
        let reply =
            context.observe_ending(self.subject(), Ending::HandlerFailed(failure.clone(), retry));
        if let Err(error) = recorded {
            context.observe_problem(self.subject(), Problem::NotReleased(error));
        }
        reply
    }

    fn subject(&self) -> Subject<'_> {
        let event = self.claim.event();
        if self.deferred {
            Subject::Attempt(event, self.claim.attempts())
        } else {
            Subject::Event(event)
        }
    }
}
