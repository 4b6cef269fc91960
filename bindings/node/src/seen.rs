//! The statements of `firstTime`, which `lib/first-time.js` runs.

use fiscalhook::Dialect;
use napi::Env;
use napi_derive::napi;

use crate::error::guard;
use crate::event::trusted;

#[napi]
pub fn first_time_schema(env: &Env, dialect: String) -> napi::Result<&'static str> {
    guard(env, || Ok(dialect.parse::<Dialect>()?.schema()))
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
    placeholders: (String, String),
    event: String,
    scope: String,
) -> napi::Result<Insert> {
    guard(env, || {
        let placeholders = [placeholders.0.as_str(), &placeholders.1];
        let (statement, parameters) = bridge::first_time_insert(
            dialect.parse()?,
            placeholders,
            &trusted(&event)?,
            &scope,
            Default::default(),
        )?;
        let (parameters, duplicate_key) = (parameters.into(), bridge::MYSQL_DUPLICATE_KEY);
        Ok(Insert { statement, parameters, duplicate_key })
    })
}

#[napi]
pub fn refuse_outside_transaction(env: &Env) -> napi::Result<()> {
    guard(env, || Err(bridge::outside_transaction()))
}
