//! The statements of `first_time`, which `_first_time.py` or the user runs.

use bridge::guard;
use fiscalhook::Dialect;
use pyo3::prelude::*;

use crate::convert::argument;
use crate::error::{Result, exception};
use crate::event::Event;

/// The SQL and its parameters. They are a tuple, since SQLAlchemy takes a list for many rows.
type Insert = (String, (String, String));

/// The statement that creates `fiscalhook_seen`, for your own migration. `dialect` is "sqlite",
/// "postgres", "mysql" or "mariadb".
#[pyfunction]
pub fn first_time_schema(dialect: &Bound<'_, PyAny>) -> Result<&'static str> {
    Ok(argument::name(dialect).parse::<Dialect>()?.schema())
}

/// The SQL of `first_time` and its two parameters, for you to run inside your transaction. The
/// placeholders are `?` for SQLite and `%s` otherwise.
///
/// It is the first time if one row is inserted. On MySQL a repeat is error 1062, a duplicate key.
#[pyfunction]
#[pyo3(signature = (dialect, event, *, scope, per=None))]
#[pyo3(text_signature = "(dialect, event, *, scope, per='event')")]
pub fn first_time_statement(
    dialect: &Bound<'_, PyAny>,
    event: &Bound<'_, PyAny>,
    scope: &Bound<'_, PyAny>,
    per: Option<&Bound<'_, PyAny>>,
) -> Result<Insert> {
    let dialect = argument::name(dialect).parse()?;
    let placeholder = if dialect == Dialect::Sqlite { "?" } else { "%s" };
    insert(dialect, [placeholder; 2], event, scope, per)
}

/// The statement that deletes the rows of `fiscalhook_seen` older than this many seconds, which is
/// at least a day. An effect whose row is gone happens again if its event is resent or replayed.
#[pyfunction]
pub fn first_time_prune_statement(
    dialect: &Bound<'_, PyAny>,
    older_than: &Bound<'_, PyAny>,
) -> Result<String> {
    let older_than = bridge::seconds("older_than", argument::number(older_than))?;
    Ok(argument::name(dialect).parse::<Dialect>()?.prune_statement(older_than)?)
}

/// [`first_time_statement`], with a driver's own placeholders.
#[pyfunction]
pub fn first_time_insert(
    dialect: &str,
    placeholders: [String; 2],
    event: &Bound<'_, PyAny>,
    scope: &Bound<'_, PyAny>,
    per: Option<&Bound<'_, PyAny>>,
) -> Result<Insert> {
    insert(dialect.parse()?, placeholders.each_ref().map(String::as_str), event, scope, per)
}

#[pyfunction]
pub fn outside_transaction(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    exception(py, &bridge::outside_transaction())
}

fn insert(
    dialect: Dialect,
    placeholders: [&str; 2],
    event: &Bound<'_, PyAny>,
    scope: &Bound<'_, PyAny>,
    per: Option<&Bound<'_, PyAny>>,
) -> Result<Insert> {
    guard(|| {
        let (event, scope) = (Event::core(event)?, argument::text("scope", scope)?);
        let per = per.map(|per| argument::name(per).parse()).transpose()?.unwrap_or_default();
        let (sql, parameters) =
            bridge::first_time_insert(dialect, placeholders, event, scope, per)?;
        Ok((sql, parameters.into()))
    })
}
