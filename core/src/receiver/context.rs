//! What a delivery and a worker both work with: the engine, the store's deadline, and a place for
//! their reports.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::engine::Engine;
use super::reply::Reply;
use super::report::{Ending, Finding, Problem, Report};
use crate::error::guard;
use crate::{Event, Result, db};

pub(super) struct Context {
    pub engine: Arc<Engine>,
    /// Those that the host has yet to see.
    reports: VecDeque<Report>,
    started_at: Instant,
    /// When the host was given its last step.
    asked_at: Instant,
}

/// What a report is about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// A request that is not verified, with its account if that is known.
    Request(Option<&'a str>),
    Event(&'a Event),
    /// A worker's attempt at an event, with the time that its handlers took.
    Attempt(&'a Event, Duration),
    Store,
}

impl Context {
    pub fn new(engine: &Arc<Engine>) -> Self {
        let (engine, now) = (Arc::clone(engine), Instant::now());
        Self { engine, reports: VecDeque::new(), started_at: now, asked_at: now }
    }

    /// Starts the time of the next store call. The host's wait for a thread then counts against its
    /// deadline, and the handlers that ran before it do not.
    pub fn start_clock(&mut self) {
        self.asked_at = Instant::now();
    }

    pub fn call_store<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        guard(|| db::call_made_at(self.asked_at, call))
    }

    pub fn report_ending(&mut self, subject: Subject<'_>, ending: Ending) -> Reply {
        let reply = ending.reply();
        self.report(subject, Finding::Ending(ending));
        reply
    }

    pub fn report_problem(&mut self, subject: Subject<'_>, problem: Problem) {
        self.report(subject, Finding::Problem(problem));
    }

    /// Reports what the store found during its last call, which did not make that call fail.
    pub fn report_store(&mut self) {
        if let Some(warning) = self.engine.dedup.take_warning() {
            self.report_problem(Subject::Store, Problem::StoreChanged(warning));
        }
    }

    pub fn take_report(&mut self) -> Option<Report> {
        self.reports.pop_front()
    }

    fn report(&mut self, subject: Subject<'_>, finding: Finding) {
        let (account, event) = match subject {
            Subject::Request(account) => (account, None),
            Subject::Event(event) | Subject::Attempt(event, _) => (event.account(), Some(event)),
            Subject::Store => (None, None),
        };
        let (attempt, took) = match subject {
            Subject::Attempt(event, took) => (Some(event.attempt()), took),
            _ => (None, self.started_at.elapsed()),
        };
        self.reports.push_back(Report {
            provider: self.engine.provider(),
            account: account.map(str::to_owned),
            event: event.cloned(),
            attempt,
            took,
            finding,
        });
    }
}
