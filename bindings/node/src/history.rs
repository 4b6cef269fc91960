//! A note's history, and erasing it.

use fiscalhook::Inbox;
use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::background::{Promise, call};

#[napi(object, object_from_js = false, use_nullable = true)]
pub struct HistoryEntry {
    pub id: String,
    #[napi(js_name = "type")]
    pub event_type: String,
    pub kind: &'static str,
    pub outcome: &'static str,
    pub at: i64,
    pub account: Option<String>,
    pub attempts: u32,
    pub error: Option<String>,
}

#[napi]
pub fn history<'env>(
    env: &'env Env,
    inbox: &External<Inbox>,
    reference: String,
    account: Option<String>,
) -> Promise<'env> {
    call(env, inbox, move |inbox| {
        let entries = inbox.history(&reference, account.as_deref())?;
        Ok(Vec::from_iter(entries.into_iter().map(|entry| HistoryEntry {
            id: entry.id,
            event_type: entry.r#type,
            kind: entry.kind.as_str(),
            outcome: entry.outcome.as_str(),
            at: entry.at.as_millisecond(),
            account: entry.account,
            attempts: entry.attempts,
            error: entry.error,
        })))
    })
}

#[napi]
pub fn erase<'env>(
    env: &'env Env,
    inbox: &External<Inbox>,
    reference: String,
    account: Option<String>,
) -> Promise<'env> {
    call(env, inbox, move |inbox| inbox.erase(&reference, account.as_deref()).map(u64::cast_signed))
}

#[napi]
pub fn erase_account<'env>(
    env: &'env Env,
    inbox: &External<Inbox>,
    account: String,
) -> Promise<'env> {
    call(env, inbox, move |inbox| inbox.erase_account(&account).map(u64::cast_signed))
}
