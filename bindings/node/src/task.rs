//! A delivery or a worker, as `lib/host.js` drives it. The core's `Task` says what each call is for.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bridge::{Failure, Step, Task};
use fiscalhook::Reply;
use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::background::{self, Promise};
use crate::error::guard;
use crate::record::Encoded;

/// JavaScript awaits each store call before it goes on, so the lock is never contended.
pub type TaskHandle = External<Arc<Mutex<Task>>>;

pub fn handle(task: Task) -> TaskHandle {
    External::new(Arc::new(Mutex::new(task)))
}

/// A step's name, and the fields that go with it.
#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct StepParts {
    pub name: &'static str,
    pub account: Option<String>,
    pub record: Option<Encoded>,
    pub routes: Option<Vec<u32>>,
    pub milliseconds: Option<f64>,
    pub line: Option<(&'static str, String)>,
    pub reply: Option<ReplyParts>,
}

#[napi(object, object_from_js = false)]
pub struct ReplyParts {
    pub status: u16,
    pub outcome: &'static str,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

impl From<Step> for StepParts {
    fn from(step: Step) -> Self {
        let named = |name| Self { name, ..Self::default() };
        match step {
            Step::FindAccount => named("account"),
            Step::FindSecrets(account) => Self { account: Some(account), ..named("secrets") },
            Step::FindEnvironment(account) => {
                Self { account: Some(account), ..named("environment") }
            }
            Step::RunHandlers(event, routes) => Self {
                record: Some((&event).into()),
                routes: Some(routes.into_iter().map(|route| route as u32).collect()),
                ..named("handlers")
            },
            Step::CallStore => named("store"),
            Step::Sleep(pause) => {
                Self { milliseconds: Some(pause.as_millis() as f64), ..named("sleep") }
            }
            Step::Observe(observation) => {
                let line = observation.log().map(|log| (log.level.as_str(), log.message));
                Self { line, ..named("observe") }
            }
            Step::Done(reply) => Self { reply: reply.map(ReplyParts::from), ..named("done") },
        }
    }
}

impl From<Reply> for ReplyParts {
    fn from(reply: Reply) -> Self {
        Self {
            status: reply.status(),
            outcome: reply.outcome().as_str(),
            headers: reply.headers().to_vec(),
            body: reply.body(),
        }
    }
}

#[napi]
pub fn next_step(
    env: &Env,
    task: &External<Arc<Mutex<Task>>>,
    stop: bool,
) -> napi::Result<StepParts> {
    guard(env, || lock(task).next(stop).map(StepParts::from))
}

/// A task keeps its own deadline, and must itself learn when that has passed.
#[napi]
pub fn call_store<'env>(env: &'env Env, task: &External<Arc<Mutex<Task>>>) -> Promise<'env> {
    let task = Arc::clone(task);
    background::run(env, move || {
        lock(&task).call_store();
        Ok(())
    })
}

#[napi]
pub fn found_account(task: &External<Arc<Mutex<Task>>>, account: Option<String>) {
    lock(task).found_account(Ok(account.as_deref()));
}

#[napi]
pub fn found_secrets(task: &External<Arc<Mutex<Task>>>, secrets: Vec<String>) {
    lock(task).found_secrets(Ok(secrets.iter().map(String::as_str).collect()));
}

#[napi]
pub fn found_environment(task: &External<Arc<Mutex<Task>>>, name: String) {
    lock(task).found_environment(name.parse());
}

#[napi]
pub fn handled(task: &External<Arc<Mutex<Task>>>) {
    lock(task).handled();
}

#[napi]
pub fn failed(task: &External<Arc<Mutex<Task>>>, message: String, trace: String) {
    lock(task).failed(Failure { message, trace });
}

fn lock(task: &Mutex<Task>) -> MutexGuard<'_, Task> {
    task.lock().unwrap_or_else(PoisonError::into_inner)
}
