//! A delivery or an attempt, as `lib/host.js` drives it. The core's `Task` says what each call is for.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bridge::{Step, Task, Thrown};
use fiscalhook::Reply;
use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::background::{self, Promise};
use crate::error::guard;
use crate::record::Encoded;
use crate::report::ReportParts;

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
    pub report: Option<ReportParts>,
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
            Step::Report(report) => Self { report: Some((&report).into()), ..named("report") },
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
pub fn next_step(env: &Env, task: &External<Arc<Mutex<Task>>>) -> napi::Result<StepParts> {
    guard(env, || Ok(lock(task).next_step().into()))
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

/// Takes empty text for no account, and nothing for a value that is not text.
#[napi]
pub fn found_account(task: &External<Arc<Mutex<Task>>>, account: Option<String>) {
    let not_text = || bridge::wrong_type("account", "text");
    lock(task).found_account(account.as_deref().map(Some).ok_or_else(not_text));
}

/// Takes nothing if one of them is not text.
#[napi]
pub fn found_secrets(task: &External<Arc<Mutex<Task>>>, secrets: Option<Vec<String>>) {
    let texts = secrets.as_ref().map(|all| all.iter().map(String::as_str).collect());
    lock(task).found_secrets(texts.ok_or_else(bridge::secret_not_text));
}

#[napi]
pub fn found_environment(task: &External<Arc<Mutex<Task>>>, name: String) {
    lock(task).found_environment(name.parse());
}

#[napi]
pub fn handled(task: &External<Arc<Mutex<Task>>>) {
    lock(task).handled();
}

/// JavaScript keeps what was thrown under `number`, until a report names it.
#[napi]
pub fn failed(task: &External<Arc<Mutex<Task>>>, message: String, trace: String, number: u32) {
    lock(task).failed(Thrown(number).failure(message, trace));
}

#[napi]
pub fn put_off(env: &Env, task: &External<Arc<Mutex<Task>>>, seconds: f64) -> napi::Result<()> {
    guard(env, || bridge::retry_delay(seconds).map(|delay| lock(task).put_off(delay)))
}

#[napi]
pub fn check_delay(env: &Env, seconds: f64) -> napi::Result<()> {
    guard(env, || bridge::retry_delay(seconds).map(drop))
}

pub fn lock<T>(task: &Mutex<T>) -> MutexGuard<'_, T> {
    task.lock().unwrap_or_else(PoisonError::into_inner)
}
