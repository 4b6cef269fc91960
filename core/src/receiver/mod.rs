//! The whole of receiving: verify, deduplicate, order, run the handlers and answer.
//!
//! `delivery` and `worker` are the two state machines, which every language drives through a `task`.
//! This file is Rust's own host: it keeps the handlers, and does the steps that a task asks for.

mod builder;
mod context;
pub(crate) mod delivery;
pub(crate) mod engine;
mod job;
pub(crate) mod observation;
mod reply;
mod routes;
pub(crate) mod task;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, thread};

use zeroize::Zeroizing;

pub use self::builder::ReceiverBuilder;
use self::delivery::Account;
use self::engine::Engine;
use self::observation::{Failure, Level, Log};
pub use self::reply::Reply;
pub use self::routes::Environment;
use self::task::{Step, Task};
use crate::error::panic_message;
use crate::{Event, Headers, Provider, Result};

/// Whatever a handler, or a look-up by account, fails with.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

type Handler = Box<dyn Fn(&Event) -> Result<(), HandlerError> + Send + Sync>;
type EnvironmentLookup = Arc<dyn Fn(&str) -> Result<Environment, HandlerError> + Send + Sync>;
type SecretsLookup = Box<dyn Fn(&str) -> Result<Vec<String>, HandlerError> + Send + Sync>;

/// Runs your handlers on each authentic event, at least once and never for two events of one note
/// at a time. It logs through the `log` crate.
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
    engine: Arc<Engine>,
    find_secrets: Option<SecretsLookup>,
    find_environment: Option<EnvironmentLookup>,
    handlers: Vec<Handler>,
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
        let reply = self.drive(task, &AtomicBool::new(false));
        reply.ok().flatten().expect("a delivery always ends in a reply")
    }

    /// Handles deferred events until `stop` is set, which a SIGTERM handler can do. The event in
    /// hand is finished first. An outage of the store is waited out.
    pub fn work(&self, stop: &AtomicBool) -> Result<()> {
        self.drive(Task::worker(&self.engine, false), stop).map(drop)
    }

    /// Handles deferred events until none is due.
    pub fn work_until_idle(&self) -> Result<()> {
        self.drive(Task::worker(&self.engine, true), &AtomicBool::new(false)).map(drop)
    }

    fn add(&mut self, name: &str, include_stale: bool, handler: Handler) -> Result<&mut Self> {
        self.engine.on(name, include_stale)?;
        self.handlers.push(handler);
        Ok(self)
    }

    fn drive(&self, mut task: Task, stop: &AtomicBool) -> Result<Option<Reply>> {
        loop {
            match task.next(stop.load(Ordering::Relaxed))? {
                Step::FindAccount => unreachable!("in Rust, the caller names the account"),
                Step::FindSecrets(account) => match catch(|| self.secrets_of(&account)) {
                    Ok(found) => task.found_secrets(Ok(found.iter().map(String::as_str).collect())),
                    Err(failure) => task.failed(failure),
                },
                Step::FindEnvironment(account) => {
                    let find = self.find_environment.as_ref().expect("it has no fixed one");
                    match catch(|| find(&account)) {
                        Ok(found) => task.found_environment(Ok(found)),
                        Err(failure) => task.failed(failure),
                    }
                }
                Step::RunHandlers(event, routes) => {
                    match catch(|| routes.iter().try_for_each(|&it| self.handlers[it](&event))) {
                        Ok(()) => task.handled(),
                        Err(failure) => task.failed(failure),
                    }
                }
                Step::CallStore => task.call_store(),
                Step::Sleep(pause) => thread::sleep(pause),
                Step::Observe(observation) => observation.log().into_iter().for_each(write),
                Step::Done(reply) => return Ok(reply),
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

/// Runs the user's code, whose panic is one more way to fail.
fn catch<T>(call: impl FnOnce() -> Result<T, HandlerError>) -> Result<T, Failure> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| error.to_string().into()),
        Err(panic) => Err(format!("panicked: {}", panic_message(&*panic)).into()),
    }
}

fn write(Log { level, message }: Log) {
    let level = match level {
        Level::Info => log::Level::Info,
        Level::Warning => log::Level::Warn,
        Level::Error => log::Level::Error,
    };
    log::log!(target: "fiscalhook", level, "{message}");
}
