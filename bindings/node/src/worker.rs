//! A worker, as `lib/worker.js` drives it. The core's `Worker` says what each call is for.

use std::sync::{Arc, Mutex};

use bridge::{Engine, SecondSignal, WorkArguments, WorkStep, Worker};
use napi::Env;
use napi::bindgen_prelude::{External, ExternalRef};
use napi_derive::napi;

use crate::background::{self, Promise};
use crate::error::guard;
use crate::report::ReportParts;
use crate::task::{TaskHandle, handle, lock};

/// A step's name, and the fields that go with it.
#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct WorkStepParts {
    pub name: &'static str,
    pub receiver: Option<u32>,
    pub task: Option<TaskHandle>,
    pub milliseconds: Option<f64>,
    pub report: Option<ReportParts>,
    pub summary: Option<Summary>,
}

#[napi(object, object_from_js = false)]
pub struct Summary {
    pub handled: f64,
    pub failed: f64,
    pub dead: f64,
}

impl From<WorkStep> for WorkStepParts {
    fn from(step: WorkStep) -> Self {
        let named = |name| Self { name, ..Self::default() };
        match step {
            WorkStep::Run(number, task) => {
                Self { receiver: Some(number as u32), task: Some(handle(*task)), ..named("run") }
            }
            WorkStep::CallStore => named("store"),
            WorkStep::Wait(pause) => {
                Self { milliseconds: Some(pause.as_secs_f64() * 1e3), ..named("wait") }
            }
            WorkStep::Report(number, report) => Self {
                receiver: Some(number as u32),
                report: Some((&*report).into()),
                ..named("report")
            },
            WorkStep::Done(did) => {
                let [handled, failed, dead] =
                    [did.handled, did.failed, did.dead].map(|it| it as f64);
                Self { summary: Some(Summary { handled, failed, dead }), ..named("done") }
            }
        }
    }
}

#[napi]
pub fn create_worker(
    env: &Env,
    engines: Vec<ExternalRef<Arc<Engine>>>,
    concurrency: Option<f64>,
    max_seconds: Option<f64>,
    until_idle: bool,
) -> napi::Result<External<Arc<Mutex<Worker>>>> {
    let engines: Vec<_> = engines.iter().map(|engine| Arc::clone(engine)).collect();
    let arguments = WorkArguments { concurrency, max_seconds, until_idle, is_async: true };
    guard(env, || Ok(External::new(Arc::new(Mutex::new(arguments.worker(&engines)?)))))
}

#[napi]
pub fn next_work_step(
    env: &Env,
    worker: &External<Arc<Mutex<Worker>>>,
    stop: bool,
) -> napi::Result<WorkStepParts> {
    guard(env, || lock(worker).next_step(stop).map(WorkStepParts::from))
}

#[napi]
pub fn exchange<'env>(env: &'env Env, worker: &External<Arc<Mutex<Worker>>>) -> Promise<'env> {
    let worker = Arc::clone(worker);
    background::run(env, move || {
        lock(&worker).call_store();
        Ok(())
    })
}

#[napi]
pub fn arm_second_signal() -> External<Mutex<Option<SecondSignal>>> {
    External::new(Mutex::new(Some(SecondSignal::arm())))
}

#[napi]
pub fn disarm_second_signal(armed: &External<Mutex<Option<SecondSignal>>>) {
    *lock(armed) = None;
}

#[napi]
pub fn refuse_receivers(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::not_receivers()))
}
