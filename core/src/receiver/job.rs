//! A claimed event on its way through the handlers, inside its request.

use std::time::Duration;

use super::context::{Context, Subject};
use super::reply::Reply;
use super::report::{Ending, Failure, Problem, Retry};
use super::task::Step;
use crate::{Claim, Event, Outcome, Result};

/// How the user's code ended.
#[derive(Clone)]
pub(super) enum Ended {
    Returned,
    Failed(Failure),
    /// It wants the event again after this long.
    PutOff(Duration),
}

impl Ended {
    /// Reports this ending. `recorded` is the store's answer to it, and `retry` is what follows if
    /// the event is not done.
    pub fn report(
        &self,
        context: &mut Context,
        subject: Subject<'_>,
        recorded: Result<()>,
        retry: Retry,
    ) -> Reply {
        let is_stale =
            matches!(subject, Subject::Event(it) | Subject::Attempt(it, _) if it.stale());
        let (ending, not_released) = match (self, recorded) {
            (Self::Returned, Ok(())) if is_stale => (Ending::Ordinary(Outcome::Stale), None),
            (Self::Returned, Ok(())) => (Ending::Ordinary(Outcome::Handled), None),
            (Self::Returned, Err(error)) => (Ending::NotRecorded(error), None),
            (Self::Failed(failure), recorded) => {
                (Ending::HandlerFailed(failure.clone(), retry), recorded.err())
            }
            (Self::PutOff(_), recorded) => (Ending::PutOff(retry), recorded.err()),
        };
        let reply = context.report_ending(subject, ending);
        if let Some(error) = not_released {
            context.report_problem(subject, Problem::NotReleased(error));
        }
        reply
    }
}

pub(super) struct Job {
    claim: Claim,
    ended: Option<Ended>,
}

impl Job {
    pub fn new(claim: Claim) -> Self {
        Self { claim, ended: None }
    }

    pub fn event(&self) -> &Event {
        self.claim.event()
    }

    /// First the handlers run, and then the store records how they ended.
    pub fn step(&self, context: &Context) -> Step {
        match self.ended {
            None => Step::run_handlers(&context.engine, self.event()),
            Some(_) => Step::CallStore,
        }
    }

    /// The first report counts, so abandoning a job does not undo handlers that have returned.
    pub fn end(&mut self, ended: Ended) {
        self.ended.get_or_insert(ended);
    }

    /// Records how the handlers ended.
    pub fn record(&self, context: &mut Context) -> Reply {
        let ended = self.ended.as_ref().expect("the store is called after the handlers");
        let recorded = context.call_store(|| match ended {
            Ended::Returned => self.claim.complete(),
            Ended::Failed(failure) => self.claim.release_after(Some(&failure.message)),
            Ended::PutOff(_) => self.claim.release_after(None),
        });
        let retry = if self.event().is_query() { Retry::ByCaller } else { Retry::ByPlatform };
        ended.report(context, Subject::Event(self.event()), recorded, retry)
    }
}
