//! The part of a `Receiver` that is not JavaScript: it makes the tasks that `lib/host.js` drives.

use std::sync::Arc;

use bridge::{Account, Engine, ReceiverArguments, Task};
use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::error::guard;
use crate::stores::StoreOptions;
use crate::task::{TaskHandle, handle};
use crate::verifier::{Headers, scan};

type EngineHandle = External<Arc<Engine>>;

#[napi(object, object_to_js = false)]
pub struct Settings {
    pub provider: String,
    /// Absent when they are a function of the account.
    pub secrets: Option<Vec<String>>,
    pub store: String,
    /// Absent when it is a function of the account.
    pub environment: Option<String>,
    pub header: Option<String>,
    pub once_per_state: Option<bool>,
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
            environment: settings.environment.as_deref(),
            header: settings.header.as_deref(),
            once_per_state: settings.once_per_state,
            deferred: settings.deferred,
            tolerance: settings.tolerance,
            max_body: settings.max_body,
            options: options.into(),
        };
        Ok(External::new(arguments.engine()?))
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

#[napi]
pub fn advance_clock(env: &Env, engine: &External<Arc<Engine>>, seconds: f64) -> napi::Result<()> {
    guard(env, || engine.advance_clock(bridge::seconds("seconds", seconds)?))
}

/// The task that refuses a body of this size, if that is too large.
#[napi]
pub fn size_refusal(engine: &External<Arc<Engine>>, bytes: f64) -> Option<TaskHandle> {
    engine.check_size(bytes as usize).err().map(|error| handle(Task::refusal(engine, error)))
}

#[napi]
pub fn parsed_refusal(engine: &External<Arc<Engine>>) -> TaskHandle {
    handle(Task::refusal(engine, bridge::body_not_raw()))
}

#[napi]
pub fn headers_refusal(engine: &External<Arc<Engine>>) -> TaskHandle {
    handle(Task::refusal(engine, bridge::headers_unreadable()))
}

/// With `find_account`, the task asks for the account. Otherwise the request names none.
#[napi]
pub fn create_delivery(
    env: &Env,
    engine: &External<Arc<Engine>>,
    body: &[u8],
    headers: Headers,
    find_account: bool,
    now: Option<f64>,
) -> napi::Result<TaskHandle> {
    let request = bridge::guard(|| {
        engine.request(body, &scan(engine.names(), &headers)?, Some(bridge::now(now)?))
    });
    let account = if find_account { Account::FromRequest } else { Account::Given(None) };
    guard(env, || bridge::delivery_task(engine, request.map(|it| (it, account))).map(handle))
}

/// `note` is absent if it was neither bytes nor text.
#[napi]
pub fn create_query(
    env: &Env,
    engine: &External<Arc<Engine>>,
    note: Option<&[u8]>,
    kind: Option<String>,
    account: Option<String>,
    now: Option<f64>,
) -> napi::Result<TaskHandle> {
    let (kind, account) = (kind.as_deref(), account.as_deref());
    guard(env, || {
        bridge::query_task(engine, note, kind, account, Some(bridge::now(now)?)).map(handle)
    })
}
