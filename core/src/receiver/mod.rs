//! The whole of receiving: verify, deduplicate, order, run the handlers and answer.
//!
//! `delivery` and `worker` are the two state machines, which every language drives step by step.
//! This file and `work` are Rust's own host: they keep the handlers, and do those steps.

mod builder;
mod context;
pub(crate) mod delivery;
pub(crate) mod engine;
mod job;
pub(crate) mod log;
mod observation;
mod reply;
pub(crate) mod report;
mod routes;
pub(crate) mod task;
mod user_code;
mod work;
pub(crate) mod worker;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{fmt, thread};

use zeroize::Zeroizing;

pub use self::builder::ReceiverBuilder;
use self::delivery::Account;
use self::engine::Engine;
use self::log::{Level, Log};
pub use self::observation::Observation;
pub use self::reply::Reply;
use self::report::Report;
pub use self::routes::Environment;
use self::task::{Step, Task};
pub use self::user_code::{HandlerError, RetryLater};
use self::user_code::{catch, failure, report_error};
pub use self::work::{WorkOptions, work};
pub use self::worker::Summary;
use crate::{Event, Headers, Provider, Result};

type Observer = Box<dyn Fn(&Observation) + Send + Sync>;
type Handler = Box<dyn Fn(&Event) -> Result<(), HandlerError> + Send + Sync>;
type EnvironmentLookup = Arc<dyn Fn(&str) -> Result<Environment, HandlerError> + Send + Sync>;
type SecretsLookup = Box<dyn Fn(&str) -> Result<Vec<String>, HandlerError> + Send + Sync>;

/// Runs your handlers on each authentic event, at least once and never for two events of one note
/// at a time. It logs through the `log` crate, and emits a `tracing` event for each
/// [`Observation`].
///
/// Its calls block, so make them from `spawn_blocking` in asynchronous code.
///
/// ```
/// use fiscalhook::{Environment, Outcome, Provider, Receiver, testing};
///
/// let mut hooks = Receiver::builder(Provider::Emitza, ":memory:", Environment::Homologation)
///     .secrets(["whsec_example"])?;
/// hooks.on("authorized", |event| Ok(println!("invoice {:?}", event.r#ref())))?;
///
/// let sample = testing::delivery(Provider::Emitza, "nfe.authorized", "whsec_example").build()?;
/// assert_eq!(hooks.handle(&sample.body, &sample.headers).outcome(), Outcome::Handled);
/// assert_eq!(hooks.handle(&sample.body, &sample.headers).outcome(), Outcome::Duplicate);
/// # Ok::<(), fiscalhook::Error>(())
/// ```
pub struct Receiver {
    pub(crate) engine: Arc<Engine>,
    find_secrets: Option<SecretsLookup>,
    find_environment: Option<EnvironmentLookup>,
    handlers: Vec<Handler>,
    observers: Vec<Observer>,
}

impl Receiver {
    /// Starts a receiver. `store` is as for [`Dedup::new`](crate::Dedup::new).
    pub fn builder(provider: Provider, store: &str, environment: Environment) -> ReceiverBuilder {
        ReceiverBuilder::new(provider, store, Some(environment))
    }

    /// Adds a handler for a kind, a wire type or `*`. It does not run for stale events.
    pub fn on(
        &mut self,
        name: &str,
        handler: impl Fn(&Event) -> Result<(), HandlerError> + Send + Sync + 'static,
    ) -> Result<&mut Self> {
        self.add(name, false, Box::new(handler))
    }

    /// [`on`](Self::on) for a handler that runs for stale events too, such as an audit log.
    pub fn on_including_stale(
        &mut self,
        name: &str,
        handler: impl Fn(&Event) -> Result<(), HandlerError> + Send + Sync + 'static,
    ) -> Result<&mut Self> {
        self.add(name, true, Box::new(handler))
    }

    /// Adds an observer, which is told how each delivery and each attempt ended. If it panics, that
    /// is logged and changes nothing.
    pub fn observe(
        &mut self,
        observer: impl Fn(&Observation) + Send + Sync + 'static,
    ) -> &mut Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// Takes a request, and returns the response to give.
    pub fn handle(&self, body: impl AsRef<[u8]>, headers: impl Headers) -> Reply {
        self.handle_with(body, headers, None, None)
    }

    /// [`handle`](Self::handle) for an account, or at a given time in Unix seconds.
    pub fn handle_with(
        &self,
        body: impl AsRef<[u8]>,
        headers: impl Headers,
        account: Option<&str>,
        now: Option<i64>,
    ) -> Reply {
        let task = self
            .engine
            .request(body.as_ref(), &headers, now)
            .and_then(|request| Task::delivery(&self.engine, request, Account::Given(account)))
            .unwrap_or_else(|error| Task::refusal(&self.engine, error));
        self.answer(task)
    }

    /// Takes a note that you fetched from the provider's API, and treats it as an event if its
    /// state is news. **Nothing authenticates it**, so it must not come from a request.
    ///
    /// `kind` is for a note whose status is absent or unknown. An error means that the note or the
    /// arguments cannot be used. All else is told by the reply, as for a delivery.
    pub fn reconcile(
        &self,
        note: impl AsRef<[u8]>,
        kind: Option<&str>,
        account: Option<&str>,
    ) -> Result<Reply> {
        let event = self.engine.query(note.as_ref(), kind, account, None)?;
        Ok(self.answer(Task::query(&self.engine, event)))
    }

    /// [`work`] on this receiver, one event at a time, until `stop` is set.
    pub fn work(&self, stop: &AtomicBool) -> Result<()> {
        work(&[self], WorkOptions::default().stop(stop)).map(drop)
    }

    /// [`work`] on this receiver, one event at a time, until none is due.
    pub fn work_until_idle(&self) -> Result<()> {
        work(&[self], WorkOptions::default().until_idle(true)).map(drop)
    }

    /// Moves the clock of a `:memory:` store forward, so that a test need not sleep through a
    /// back-off, a [`RetryLater`] or a lease. Any other store refuses.
    pub fn advance_clock(&self, by: Duration) -> Result<()> {
        self.engine.advance_clock(by)
    }

    fn new(
        engine: Arc<Engine>,
        find_secrets: Option<SecretsLookup>,
        find_environment: Option<EnvironmentLookup>,
    ) -> Self {
        Self { engine, find_secrets, find_environment, handlers: Vec::new(), observers: Vec::new() }
    }

    fn add(&mut self, name: &str, include_stale: bool, handler: Handler) -> Result<&mut Self> {
        self.engine.on(name, include_stale)?;
        self.handlers.push(handler);
        Ok(self)
    }

    pub(crate) fn answer(&self, delivery: Task) -> Reply {
        self.drive(delivery).expect("a delivery always ends in a reply")
    }

    fn drive(&self, mut task: Task) -> Option<Reply> {
        loop {
            match task.next_step() {
                Step::FindAccount => unreachable!("in Rust, the caller names the account"),
                Step::FindSecrets(account) => match catch(|| self.secrets_of(&account)) {
                    Ok(found) => task.found_secrets(Ok(found.iter().map(String::as_str).collect())),
                    Err(error) => report_error(&mut task, error),
                },
                Step::FindEnvironment(account) => {
                    let find = self.find_environment.as_ref().expect("it has no fixed one");
                    match catch(|| find(&account)) {
                        Ok(found) => task.found_environment(Ok(found)),
                        Err(error) => report_error(&mut task, error),
                    }
                }
                Step::RunHandlers(event, routes) => {
                    match catch(|| routes.iter().try_for_each(|&it| self.handlers[it](&event))) {
                        Ok(()) => task.handled(),
                        Err(error) => report_error(&mut task, error),
                    }
                }
                Step::CallStore => task.call_store(),
                Step::Sleep(pause) => thread::sleep(pause),
                Step::Report(report) => self.report(&report),
                Step::Done(reply) => return reply,
            }
        }
    }

    fn report(&self, report: &Report) {
        report.log().into_iter().for_each(write);
        let Some(seen) = report.observation() else { return };
        trace(&seen);
        for observer in &self.observers {
            let observe = || {
                observer(&seen);
                Ok(())
            };
            if let Err(panic) = catch(observe) {
                write(Log::of_failed_observer(&failure(panic)));
            }
        }
    }

    fn secrets_of(&self, account: &str) -> Result<Zeroizing<Vec<String>>, HandlerError> {
        self.find_secrets
            .as_ref()
            .map_or(Ok(Vec::new()), |lookup| lookup(account))
            .map(Zeroizing::new)
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Receiver").field(&self.engine).finish()
    }
}

fn trace(seen: &Observation) {
    tracing::info!(
        target: "fiscalhook",
        outcome = seen.outcome.as_str(),
        provider = seen.provider.as_str(),
        account = seen.account.as_deref(),
        id = seen.event.as_ref().map(Event::id),
        attempt = seen.attempt,
        seconds = seen.duration.as_secs_f64(),
        // As text, which subscribers escape. They print an error as it is.
        error = seen.error.as_ref().map(ToString::to_string),
        dead = seen.dead,
    );
}

fn write(Log { level, message }: Log) {
    let level = match level {
        Level::Info => ::log::Level::Info,
        Level::Warning => ::log::Level::Warn,
        Level::Error => ::log::Level::Error,
    };
    ::log::log!(target: "fiscalhook", level, "{message}");
}
