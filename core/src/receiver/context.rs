//! What a delivery and a worker both work with: the engine, the store's deadline, and a place for
//! their observations.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::engine::Engine;
use super::observation::{Ending, Finding, Observation, Problem};
use super::reply::Reply;
use crate::error::guard;
use crate::{Event, Inbox, Result, db};

pub(super) struct Context {
    pub engine: Arc<Engine>,
    /// Those that the host has yet to see.
    observations: VecDeque<Observation>,
    /// When the host was given its last step.
    asked_at: Instant,
}

/// What an observation is about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// A request that is not verified, with its account if that is known.
    Request(Option<&'a str>),
    Event(&'a Event),
    /// A worker's attempt at an event, with its number.
    Attempt(&'a Event, u32),
    Store,
}

impl Context {
    pub fn new(engine: &Arc<Engine>) -> Self {
        Self { engine: Arc::clone(engine), observations: VecDeque::new(), asked_at: Instant::now() }
    }

    /// Starts the time of the next store call. The host's wait for a thread then counts against its
    /// deadline, and the handlers that ran before it do not.
    pub fn start_clock(&mut self) {
        self.asked_at = Instant::now();
    }

    pub fn call_store<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        guard(|| db::call_made_at(self.asked_at, call))
    }

    pub fn observe_ending(&mut self, subject: Subject<'_>, ending: Ending) -> Reply {
        let reply = ending.reply();
        self.observe(subject, Finding::Ending(ending));
        reply
    }

    pub fn observe_problem(&mut self, subject: Subject<'_>, problem: Problem) {
        self.observe(subject, Finding::Problem(problem));
    }

    /// Observes what the store found during its last call, which did not make that call fail.
    pub fn observe_store(&mut self) {
        if let Some(warning) = self.engine.dedup.take_warning() {
            self.observe_problem(Subject::Store, Problem::StoreChanged(warning));
        }
        for (event, error) in self.engine.inbox().map(Inbox::take_buried).unwrap_or_default() {
            self.observe_problem(Subject::Event(&event), Problem::Buried(error));
        }
    }

    pub fn take_observation(&mut self) -> Option<Observation> {
        self.observations.pop_front()
    }

    fn observe(&mut self, subject: Subject<'_>, finding: Finding) {
        let (account, event, attempt) = match subject {
            Subject::Request(account) => (account, None, None),
            Subject::Event(event) => (event.account(), Some(event), None),
            Subject::Attempt(event, attempt) => (event.account(), Some(event), Some(attempt)),
            Subject::Store => (None, None, None),
        };
        self.observations.push_back(Observation {
            provider: self.engine.provider(),
            account: account.map(str::to_owned),
            event: event.cloned(),
            attempt,
            finding,
        });
    }
}
