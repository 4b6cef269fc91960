//! The steps of receiving, for `lib/receiver.js`.

use std::sync::{Arc, Mutex, PoisonError};

use bridge::{Engine, Job, Log, ReceiverArguments, Report, Step, Turn};
use napi::Env;
use napi::bindgen_prelude::{Either, External};
use napi_derive::napi;

use crate::background::{Promise, call};
use crate::error::guard;
use crate::record::Encoded;
use crate::stores::StoreOptions;
use crate::verifier::{Headers, scan};

type EngineHandle = External<Arc<Engine>>;

/// Emptied when the job is finished, so that its body does not wait for the collector.
type JobHandle = External<Arc<Mutex<Option<Box<Job>>>>>;

#[napi(object, object_to_js = false)]
pub struct Settings {
    pub provider: String,
    /// Absent when they are a function of the account.
    pub secrets: Option<Vec<String>>,
    pub store: String,
    pub environment: String,
    pub deferred: bool,
    pub tolerance: Option<f64>,
    pub max_body: Option<f64>,
}

#[napi]
pub fn create_engine(
    env: &Env,
    settings: Settings,
    options: StoreOptions,
) -> napi::Result<EngineHandle> {
    guard(env, || {
        let arguments = ReceiverArguments {
            provider: &settings.provider,
            secrets: settings.secrets.as_ref().map(|all| all.iter().map(String::as_str).collect()),
            store: &settings.store,
            environment: &settings.environment,
            deferred: settings.deferred,
            tolerance: settings.tolerance,
            max_body: settings.max_body,
            options: options.into(),
        };
        Ok(External::new(Arc::new(arguments.engine()?)))
    })
}

#[napi]
pub fn on(
    env: &Env,
    engine: &External<Arc<Engine>>,
    name: String,
    include_stale: bool,
) -> napi::Result<()> {
    guard(env, || engine.on(&name, include_stale))
}

#[napi]
pub fn check_accounts(env: &Env, engine: &External<Arc<Engine>>, named: bool) -> napi::Result<()> {
    guard(env, || engine.check_accounts(named))
}

#[napi(object, object_from_js = false)]
pub struct ReportParts {
    pub status: u16,
    pub outcome: &'static str,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
    pub logs: Vec<(&'static str, String)>,
}

impl From<Report> for ReportParts {
    fn from(Report { reply, logs }: Report) -> Self {
        Self {
            status: reply.status(),
            outcome: reply.outcome().as_str(),
            headers: reply.headers().to_vec(),
            body: reply.body(),
            logs: lines(logs),
        }
    }
}

#[napi]
pub fn size_refusal(
    env: &Env,
    engine: &External<Arc<Engine>>,
    bytes: f64,
) -> napi::Result<Option<ReportParts>> {
    guard(env, || {
        Ok(engine.check_size(bytes as usize).err().map(|error| Report::from(error).into()))
    })
}

#[napi]
pub fn parsed_refusal(env: &Env) -> napi::Result<ReportParts> {
    guard(env, || Ok(Report::from(bridge::body_not_raw()).into()))
}

#[napi]
pub fn lookup_failed(
    env: &Env,
    engine: &External<Arc<Engine>>,
    error: String,
) -> napi::Result<ReportParts> {
    guard(env, || Ok(engine.lookup_failed(&error).into()))
}

#[napi(object, object_from_js = false)]
pub struct JobParts {
    pub handle: JobHandle,
    pub record: Encoded,
    pub handlers: Vec<u32>,
}

impl From<Box<Job>> for JobParts {
    fn from(job: Box<Job>) -> Self {
        Self {
            record: job.event().into(),
            handlers: job.handlers().iter().map(|&route| route as u32).collect(),
            handle: External::new(Arc::new(Mutex::new(Some(job)))),
        }
    }
}

/// Verifies here, which copies the body, and goes to the store in the background.
#[napi]
pub fn begin<'env>(
    env: &'env Env,
    engine: &External<Arc<Engine>>,
    body: &[u8],
    headers: Headers,
    account: Option<String>,
    found: Vec<String>,
    now: Option<f64>,
) -> Promise<'env> {
    let admitted = bridge::guard(|| {
        let (headers, now) = (scan(engine.provider(), &headers)?, bridge::now(now)?);
        engine.admit(body, &headers, account.as_deref(), found, Some(now))
    });
    call(env, engine, |engine| {
        let step = admitted.and_then(|event| bridge::guard(|| Ok(engine.begin(&event))));
        Ok(match step.unwrap_or_else(|error| Step::Reply(error.into())) {
            Step::Run(job) => Either::A(JobParts::from(job)),
            Step::Reply(report) => Either::B(ReportParts::from(report)),
        })
    })
}

#[napi(object, object_from_js = false)]
pub struct Pause {
    pub milliseconds: f64,
    pub logs: Vec<(&'static str, String)>,
}

#[napi]
pub fn turn<'env>(
    env: &'env Env,
    engine: &External<Arc<Engine>>,
    until_idle: bool,
) -> Promise<'env> {
    call(env, engine, move |engine| {
        Ok(match engine.turn(until_idle)? {
            Turn::Run(job) => Some(Either::A(JobParts::from(job))),
            Turn::Pause(pause, logs) => {
                Some(Either::B(Pause { milliseconds: pause.as_millis() as f64, logs: lines(logs) }))
            }
            Turn::Stop => None,
        })
    })
}

#[napi]
pub fn finish<'env>(
    env: &'env Env,
    job: &External<Arc<Mutex<Option<Box<Job>>>>>,
    failure: Option<String>,
) -> Promise<'env> {
    call(env, job, move |slot| {
        let finished = bridge::guard(|| Ok(take(&slot).finish(failure.as_deref())));
        Ok(ReportParts::from(finished.unwrap_or_else(|error: fiscalhook::Error| error.into())))
    })
}

#[napi(object, object_from_js = false)]
pub struct Followed {
    pub logs: Vec<(&'static str, String)>,
    pub next: Option<JobParts>,
}

#[napi]
pub fn follow<'env>(
    env: &'env Env,
    engine: &External<Arc<Engine>>,
    job: &External<Arc<Mutex<Option<Box<Job>>>>>,
    go_on: bool,
) -> Promise<'env> {
    let slot = Arc::clone(job);
    call(env, engine, move |engine| {
        let (logs, next) = engine.follow(&take(&slot), go_on);
        Ok(Followed { logs: lines(logs), next: next.map(JobParts::from) })
    })
}

fn take(slot: &Mutex<Option<Box<Job>>>) -> Box<Job> {
    slot.lock().unwrap_or_else(PoisonError::into_inner).take().expect("a job ends once")
}

fn lines(logs: Vec<Log>) -> Vec<(&'static str, String)> {
    logs.into_iter().map(|log| (log.level.as_str(), log.message)).collect()
}
