//! The statements of `firstTime`, which `lib/first-time.js` runs.

use bridge::javascript::trusted;
use fiscalhook::Dialect;
use napi::Env;
use napi_derive::napi;

use crate::error::guard;

#[napi]
pub fn first_time_schema(env: &Env, dialect: String) -> napi::Result<&'static str> {
    guard(env, || Ok(dialect.parse::<Dialect>()?.schema()))
}

#[napi]
pub fn first_time_prune_statement(
    env: &Env,
    dialect: String,
    older_than: f64,
) -> napi::Result<String> {
    guard(env, || {
        dialect.parse::<Dialect>()?.prune_statement(bridge::seconds("older_than", older_than)?)
    })
}

#[napi(object, object_from_js = false)]
pub struct Insert {
    pub statement: String,
    pub parameters: Vec<String>,
    pub duplicate_key: u32,
}

#[napi]
pub fn first_time_insert(
    env: &Env,
    dialect: String,
    event: String,
    scope: String,
    per: String,
) -> napi::Result<Insert> {
    guard(env, || {
        let (dialect, event, per) = (dialect.parse()?, trusted(&event)?, per.parse()?);
        let (statement, parameters) =
            fiscalhook::first_time_statement(dialect, &event, &scope, per)?;
        let (parameters, duplicate_key) = (parameters.into(), bridge::MYSQL_DUPLICATE_KEY);
        Ok(Insert { statement, parameters, duplicate_key })
    })
}

#[napi]
pub fn refuse_outside_transaction(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::outside_transaction()))
}
