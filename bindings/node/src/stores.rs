//! `Dedup`, `Inbox` and their claims.

use bridge::javascript::trusted;
use std::sync::Arc;

use bridge::StoreArguments;
use fiscalhook::{Claim, Dedup, Event, Inbox};
use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::background::{Promise, call};
use crate::error::guard;
use crate::record::Encoded;

#[napi(object, object_to_js = false)]
pub struct StoreOptions {
    pub namespace: Option<String>,
    pub lease: Option<f64>,
    pub retention: Option<f64>,
    pub max_attempts: Option<f64>,
}

impl From<StoreOptions> for StoreArguments {
    fn from(StoreOptions { namespace, lease, retention, max_attempts }: StoreOptions) -> Self {
        Self { namespace, lease, retention, max_attempts }
    }
}

#[napi]
pub fn create_dedup(
    env: &Env,
    store: String,
    options: StoreOptions,
) -> napi::Result<External<Dedup>> {
    guard(env, || {
        Dedup::with_options(&store, StoreArguments::from(options).options()?).map(External::new)
    })
}

#[napi]
pub fn create_inbox(
    env: &Env,
    store: String,
    options: StoreOptions,
) -> napi::Result<External<Inbox>> {
    guard(env, || {
        Inbox::with_options(&store, StoreArguments::from(options).options()?).map(External::new)
    })
}

#[napi(object, object_from_js = false)]
pub struct ClaimParts {
    pub handle: External<Arc<Claim>>,
    pub status: &'static str,
    pub record: Encoded,
    pub attempts: u32,
}

impl From<Claim> for ClaimParts {
    fn from(claim: Claim) -> Self {
        // The collector cannot see the body that a claim holds, unless it is told the size.
        let size = claim.event().body().len() + 1024;
        Self {
            status: claim.status().as_str(),
            record: claim.event().into(),
            attempts: claim.attempts(),
            handle: External::new_with_size_hint(Arc::new(claim), size),
        }
    }
}

#[napi]
pub fn claim<'env>(
    env: &'env Env,
    dedup: &External<Dedup>,
    event: String,
    account: Option<String>,
) -> Promise<'env> {
    call(env, dedup, move |dedup| dedup.claim(&of_account(&event, account)?).map(ClaimParts::from))
}

#[napi]
pub fn complete<'env>(env: &'env Env, claim: &External<Arc<Claim>>) -> Promise<'env> {
    call(env, claim, |claim| claim.complete())
}

#[napi]
pub fn release<'env>(env: &'env Env, claim: &External<Arc<Claim>>) -> Promise<'env> {
    call(env, claim, |claim| claim.release())
}

#[napi]
pub fn renew<'env>(env: &'env Env, claim: &External<Arc<Claim>>) -> Promise<'env> {
    call(env, claim, |claim| claim.renew())
}

#[napi]
pub fn fail<'env>(env: &'env Env, claim: &External<Arc<Claim>>, error: String) -> Promise<'env> {
    call(env, claim, |claim| claim.fail(error))
}

#[napi]
pub fn put<'env>(
    env: &'env Env,
    inbox: &External<Inbox>,
    event: String,
    account: Option<String>,
) -> Promise<'env> {
    call(env, inbox, move |inbox| Ok(inbox.put(&of_account(&event, account)?)?.as_str()))
}

#[napi]
pub fn next<'env>(env: &'env Env, inbox: &External<Inbox>) -> Promise<'env> {
    call(env, inbox, |inbox| Ok(inbox.next()?.map(ClaimParts::from)))
}

#[napi]
pub fn replay<'env>(env: &'env Env, inbox: &External<Inbox>, event: String) -> Promise<'env> {
    call(env, inbox, move |inbox| inbox.replay(&trusted(&event)?))
}

#[napi]
pub fn remove<'env>(env: &'env Env, inbox: &External<Inbox>, event: String) -> Promise<'env> {
    call(env, inbox, move |inbox| inbox.remove(&trusted(&event)?))
}

#[napi(object, object_to_js = false)]
pub struct Filter {
    pub state: Option<String>,
    #[napi(js_name = "type")]
    pub event_type: Option<String>,
    #[napi(js_name = "ref")]
    pub reference: Option<String>,
    pub id: Option<String>,
    pub account: Option<String>,
    pub after: Option<f64>,
    pub limit: Option<f64>,
}

#[napi(object, object_from_js = false, use_nullable = true)]
pub struct Entry {
    pub record: Encoded,
    pub stored: Option<String>,
    pub state: &'static str,
    pub attempts: u32,
    pub last_error: Option<String>,
    pub received_at: i64,
    pub due_at: Option<i64>,
    pub position: i64,
}

#[napi]
pub fn list<'env>(env: &'env Env, inbox: &External<Inbox>, filter: Filter) -> Promise<'env> {
    let Filter { state, event_type, reference, id, account, after, limit } = filter;
    call(env, inbox, move |inbox| {
        let filter =
            bridge::filter(state.as_deref(), event_type, reference, id, account, after, limit)?;
        let entries = inbox.list(&filter)?.into_iter().map(|entry| Entry {
            record: (&entry.event).into(),
            stored: bridge::stored_identity(&entry.event).map(|identity| identity.to_string()),
            state: entry.state.as_str(),
            attempts: entry.attempts,
            last_error: entry.last_error,
            received_at: entry.received_at.as_millisecond(),
            due_at: entry.due_at.map(|time| time.as_millisecond()),
            position: entry.position,
        });
        Ok(entries.collect::<Vec<_>>())
    })
}

#[napi(object, object_from_js = false, use_nullable = true)]
pub struct Counts {
    pub waiting: i64,
    pub held: i64,
    pub dead: i64,
    pub done: i64,
    pub unmatched: i64,
    pub due: i64,
    pub oldest_waiting_age: Option<f64>,
    pub oldest_due_age: Option<f64>,
}

#[napi]
pub fn counts<'env>(env: &'env Env, inbox: &External<Inbox>) -> Promise<'env> {
    call(env, inbox, |inbox| {
        let counts = inbox.counts()?;
        Ok(Counts {
            waiting: counts.waiting.cast_signed(),
            held: counts.held.cast_signed(),
            dead: counts.dead.cast_signed(),
            done: counts.done.cast_signed(),
            unmatched: counts.unmatched.cast_signed(),
            due: counts.due.cast_signed(),
            oldest_waiting_age: counts.oldest_waiting_age.map(|age| age.as_secs_f64()),
            oldest_due_age: counts.oldest_due_age.map(|age| age.as_secs_f64()),
        })
    })
}

fn of_account(event: &str, account: Option<String>) -> fiscalhook::Result<Event> {
    Ok(bridge::with_account(&trusted(event)?, account.as_deref()))
}
