//! Decides every outcome of a receiver, in every language. The host only calls the handlers and
//! writes the log lines.
//!
//! A request goes [`Engine::admit`], [`Engine::begin`], the handlers, [`Job::finish`]. A worker
//! loops on [`Engine::turn`], and goes from one handled job to the next by [`Engine::follow`].
//! `admit` does no I/O; the others block on the store.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::RwLock;

use super::ReceiverBuilder;
use super::job::{Job, failure_text};
use super::reply::{Level, Log, Report};
use super::routes::{Environment, Route};
use crate::event::Quoted;
use crate::scheme::Secret;
use crate::verifier::Checks;
use crate::{
    Claim, ClaimStatus, Dedup, Error, ErrorCode, Event, Headers, Inbox, Outcome, Provider, Result,
    StoreOptions, clock,
};

/// How long a request waits for another holder. Most handlers are done by then, which saves the
/// platform a retry.
const HOLDER_WAIT: Duration = Duration::from_secs(1);

/// How long a worker rests when nothing is due, and when the store is down.
const IDLE_PAUSE: Duration = Duration::from_millis(200);
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

/// All of a receiver's settings but its secrets.
#[derive(Clone)]
pub(crate) struct Settings {
    pub checks: Checks,
    pub store: String,
    pub options: StoreOptions,
    pub environment: Environment,
    pub deferred: bool,
}

impl Settings {
    pub fn new(provider: Provider, store: &str, environment: Environment) -> Self {
        let (checks, options) = (Checks::new(provider), StoreOptions::default());
        Self { checks, store: store.to_owned(), options, environment, deferred: false }
    }
}

/// A receiver without its handlers.
#[derive(Debug)]
pub struct Engine {
    checks: Checks,
    /// `None` when the host looks them up by account.
    secrets: Option<Vec<Secret>>,
    environment: Environment,
    dedup: Dedup,
    deferred: bool,
    routes: RwLock<Vec<Route>>,
}

/// What a request needs next.
#[derive(Debug)]
pub enum Step {
    /// Nothing: answer.
    Reply(Report),
    /// Run the job's handlers, then finish it.
    Run(Box<Job>),
}

/// What a worker should do next.
#[derive(Debug)]
pub enum Turn {
    /// Run the job's handlers, then finish it.
    Run(Box<Job>),
    /// Log, sleep for this long, which may be no time, and ask again.
    Pause(Duration, Vec<Log>),
    /// Return: nothing is due, and the worker was to run until idle.
    Stop,
}

impl Engine {
    /// `secrets` is `None` when the host looks them up by account.
    pub fn new(
        builder: ReceiverBuilder,
        secrets: Option<impl IntoIterator<Item = impl AsRef<str>>>,
    ) -> Result<Self> {
        let Settings { checks, store, options, environment, deferred } = builder.0;
        let secrets = secrets.map(|texts| checks.secrets(texts)).transpose()?;
        if secrets.as_ref().is_some_and(Vec::is_empty) {
            return Err(Secret::missing());
        }
        let dedup = Dedup::with_options(&store, options)?;
        let engine =
            Self { checks, secrets, environment, dedup, deferred, routes: RwLock::default() };
        if deferred {
            engine.inbox()?;
        }
        Ok(engine)
    }

    /// The provider whose deliveries this receiver takes.
    pub fn provider(&self) -> Provider {
        self.checks.provider
    }

    /// The size at which an adapter should stop reading.
    pub fn max_body(&self) -> usize {
        self.checks.max_body
    }

    /// Checks a declared or partly read size, so that an adapter can refuse before it has read all.
    pub fn check_size(&self, bytes: usize) -> Result<()> {
        self.checks.size(bytes)
    }

    /// Checks a name for [`on`](Self::on), for a decorator that has yet to see its function.
    pub fn check_name(&self, name: &str) -> Result<()> {
        Route::new(self.provider(), name, false).map(drop)
    }

    /// Adds a route. Routes are numbered from 0 in this order, and the host keeps their handlers.
    pub fn on(&self, name: &str, include_stale: bool) -> Result<()> {
        self.routes.write().push(Route::new(self.provider(), name, include_stale)?);
        Ok(())
    }

    /// Checks that the caller may name accounts, or may leave them out.
    pub fn check_accounts(&self, named: bool) -> Result<()> {
        match (named, &self.secrets) {
            (true, Some(_)) => Err(Error::config(
                "an account needs secrets that are a function of the account: with fixed secrets, \
                 a delivery replayed under another account would be handled twice",
            )),
            (false, None) => Err(Error::config(
                "the secrets are a function of the account, so say which account a request is for",
            )),
            _ => Ok(()),
        }
    }

    /// Verifies a request. With secrets by account, `found` is what the host's function gave.
    pub fn admit(
        &self,
        body: &[u8],
        headers: &dyn Headers,
        account: Option<&str>,
        found: impl IntoIterator<Item = impl AsRef<str>>,
        now: Option<i64>,
    ) -> Result<Event> {
        let now = now.unwrap_or_else(clock::now);
        if let Some(secrets) = &self.secrets {
            self.check_accounts(account.is_some())?;
            return self.checks.event(secrets, body, headers, now);
        }
        self.checks.size(body.len())?;
        let (name, secrets) = (account.unwrap_or_default(), self.checks.secrets(found)?);
        if name.is_empty() || secrets.is_empty() {
            let message = format!("there is no secret for the account {}", Quoted(name));
            return Err(Error::new(ErrorCode::UnknownAccount, message));
        }
        Ok(self.checks.event(&secrets, body, headers, now)?.with_account(account))
    }

    /// The answer when the host's function for the account, or for its secrets, fails.
    pub fn lookup_failed(&self, error: &str) -> Report {
        let message =
            format!("could not look up an account or its secret: {}", failure_text(error));
        Report::of(Outcome::HandlerFailed).log(Level::Error, message)
    }

    /// Takes an admitted event as far as it goes without its handlers.
    pub fn begin(&self, event: &Event) -> Step {
        self.try_begin(event).unwrap_or_else(|error| Step::Reply(error.into()))
    }

    fn try_begin(&self, event: &Event) -> Result<Step> {
        let started = Instant::now();
        let ignored =
            |why| Report::of(Outcome::Ignored).log(Level::Info, format!("ignored {event}: {why}"));
        if self.environment.ignores(event) {
            return Ok(Step::Reply(ignored("it is of the other environment")));
        }
        if self.deferred {
            return Ok(Step::Reply(Report::of(self.inbox()?.put(event)?).warn_if_unordered(event)));
        }
        if !self.is_routed(event) {
            // A cancellation with no handler must still make a late authorization stale.
            if event.version().is_some() {
                self.dedup.observe(event)?;
            }
            return Ok(Step::Reply(ignored("it has no handler").warn_if_unordered(event)));
        }
        let mut pause = Duration::from_millis(5);
        loop {
            let claim = self.dedup.claim(event)?;
            match claim.status() {
                ClaimStatus::Acquired => {
                    let handlers = self.handlers(claim.event());
                    return Ok(Step::Run(Box::new(Job::inline(claim, handlers, started))));
                }
                ClaimStatus::Done => return Ok(Step::Reply(Report::of(Outcome::Duplicate))),
                ClaimStatus::InProgress if started.elapsed() + pause < HOLDER_WAIT => {
                    thread::sleep(pause)
                }
                ClaimStatus::InProgress => {
                    let message =
                        format!("put off {event}: it or its note is being handled elsewhere");
                    return Ok(Step::Reply(
                        Report::of(Outcome::InProgress).log(Level::Info, message),
                    ));
                }
            }
            pause = (pause * 2).min(Duration::from_millis(100));
        }
    }

    /// Claims the worker's next event. An error ends the worker: it is a misconfiguration, or an
    /// outage during a run until idle. A worker that runs for good waits an outage out.
    pub fn turn(&self, until_idle: bool) -> Result<Turn> {
        if self.routes.read().is_empty() {
            return Err(Error::config("work needs a handler: register one with on() first"));
        }
        match self.try_turn(until_idle) {
            Err(error) if !until_idle && error.class() == crate::ErrorClass::Store => {
                Ok(Turn::Pause(OUTAGE_PAUSE, vec![waiting(&error)]))
            }
            turn => turn,
        }
    }

    fn try_turn(&self, until_idle: bool) -> Result<Turn> {
        // Another provider's events in this namespace belong to another receiver's worker.
        let Some(claim) = self.inbox()?.next_of(self.provider())? else {
            return Ok(if until_idle { Turn::Stop } else { Turn::Pause(IDLE_PAUSE, Vec::new()) });
        };
        self.assign(claim)
    }

    /// Records that a worker's job was handled. With `go_on`, the same commit claims the next job,
    /// which the worker must then run. If there is none, the worker takes a [`turn`](Self::turn).
    pub fn follow(&self, job: &Job, go_on: bool) -> (Vec<Log>, Option<Box<Job>>) {
        let (Report { mut logs, .. }, next) = match self.inbox() {
            Ok(inbox) if go_on => job.finish_and_next(&inbox),
            _ => (job.finish(None), None),
        };
        match next.map(|claim| self.assign(claim)) {
            Some(Ok(Turn::Run(job))) => return (logs, Some(job)),
            Some(Ok(Turn::Pause(_, more))) => logs.extend(more),
            Some(Err(error)) => logs.push(waiting(&error)),
            Some(Ok(Turn::Stop)) | None => {}
        }
        (logs, None)
    }

    fn assign(&self, claim: Claim) -> Result<Turn> {
        let event = claim.event();
        if self.is_routed(event) && !self.environment.ignores(event) {
            let handlers = self.handlers(event);
            return Ok(Turn::Run(Box::new(Job::deferred(claim, handlers))));
        }
        claim.leave_unmatched()?;
        let log =
            Log { level: Level::Info, message: format!("set aside {event}: it has no handler") };
        Ok(Turn::Pause(Duration::ZERO, vec![log]))
    }

    fn inbox(&self) -> Result<Inbox> {
        if self.dedup.is_in_memory() {
            return Err(Error::config(
                "a store in memory cannot keep deferred events: use a SQLite file or PostgreSQL",
            ));
        }
        self.dedup.inbox()
    }

    fn is_routed(&self, event: &Event) -> bool {
        self.routes.read().iter().any(|route| route.matches(event))
    }

    fn handlers(&self, event: &Event) -> Vec<usize> {
        let routes = self.routes.read();
        let wanted =
            |route: &Route| route.matches(event) && (route.include_stale || !event.stale());
        routes
            .iter()
            .enumerate()
            .filter(|(_, route)| wanted(route))
            .map(|(index, _)| index)
            .collect()
    }
}

fn waiting(error: &Error) -> Log {
    Log { level: Level::Error, message: format!("the worker is waiting: {error}") }
}
