//! Statements that are written once for SQLite and PostgreSQL, and run as one transaction.
//!
//! A script has no logic between its statements, so PostgreSQL can be sent all of it at once.
//! Parameters are `?1`, `?2` and so on. Text between `/*pg` and `pg*/` is a comment to SQLite, and
//! part of the statement to PostgreSQL.
//!
//! A statement that comes many times in a row can name `{repeats}` there, as a table. PostgreSQL
//! then runs it once, with a row of that table for each repeat's parameters. So the repeats must
//! not depend on each other, and all their results may come with the first.

#[cfg(feature = "postgres")]
mod postgres;

use std::time::Instant;

use rusqlite::types::Value;

use super::sqlite::Sqlite;
use super::{Location, Schema, unavailable};
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Statement {
    sql: &'static str,
    parameters: Vec<Parameter>,
}

/// PostgreSQL needs a type even for a null.
#[derive(Clone)]
pub(crate) enum Parameter {
    Number(Option<i64>),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

impl Statement {
    pub fn new(sql: &'static str) -> Self {
        Self { sql, parameters: Vec::new() }
    }

    pub fn number(self, number: impl Into<Option<i64>>) -> Self {
        self.with(Parameter::Number(number.into()))
    }

    pub fn text<'a>(self, text: impl Into<Option<&'a str>>) -> Self {
        self.with(Parameter::Text(text.into().map(str::to_owned)))
    }

    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(Parameter::Bytes(bytes.into()))
    }

    fn with(mut self, parameter: Parameter) -> Self {
        self.parameters.push(parameter);
        self
    }
}

/// A result row, whose columns are taken in order.
pub(crate) struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub fn take<T: rusqlite::types::FromSql>(&mut self) -> Result<T> {
        let value = self.0.next().ok_or_else(|| unavailable("a column is missing"))?;
        T::column_result((&value).into()).map_err(unavailable)
    }
}

pub(crate) enum Database {
    Sqlite(Sqlite),
    #[cfg(feature = "postgres")]
    Postgres(Box<super::postgres::Postgres>),
}

/// One part's tables, in each dialect.
pub(crate) struct Schemas {
    pub sqlite: Schema,
    #[cfg(feature = "postgres")]
    pub postgres: Schema,
}

impl Database {
    pub fn new(store: &str, schemas: &'static Schemas) -> Result<Self> {
        match Location::parse(store)? {
            Location::Memory => Ok(Self::Sqlite(Sqlite::new(None, &schemas.sqlite))),
            Location::File(path) => Ok(Self::Sqlite(Sqlite::new(Some(path), &schemas.sqlite))),
            #[cfg(feature = "postgres")]
            Location::Postgres(url) => {
                Ok(Self::Postgres(super::postgres::Postgres::new(&url, &schemas.postgres)?.into()))
            }
            #[cfg(not(feature = "postgres"))]
            location @ Location::Postgres(_) => Err(location.not_built()),
            Location::Redis(_) => {
                Err(Error::config("Redis cannot hold an outbox: use a SQLite file or PostgreSQL"))
            }
        }
    }

    /// Returns each statement's rows. After a lost reply a script runs again, so it must be safe
    /// to repeat.
    pub fn run(&self, script: &[&Statement], deadline: Instant) -> Result<Vec<Vec<Row>>> {
        match self {
            Self::Sqlite(database) => database.transaction(deadline, |connection| {
                script.iter().map(|statement| on_sqlite(connection, statement)).collect()
            }),
            #[cfg(feature = "postgres")]
            Self::Postgres(database) => {
                database.run(deadline, async |client| postgres::run(client, script).await)
            }
        }
    }
}

fn on_sqlite(
    connection: &rusqlite::Connection,
    statement: &Statement,
) -> rusqlite::Result<Vec<Row>> {
    let values = statement.parameters.iter().map(|parameter| -> &dyn rusqlite::ToSql {
        match parameter {
            Parameter::Number(number) => number,
            Parameter::Text(text) => text,
            Parameter::Bytes(bytes) => bytes,
        }
    });
    let mut prepared = connection.prepare_cached(statement.sql)?;
    let columns = prepared.column_count();
    let rows = prepared.query_map(rusqlite::params_from_iter(values), |row| {
        let values = (0..columns).map(|column| row.get(column));
        Ok(Row(values.collect::<Result<Vec<_>, _>>()?.into_iter()))
    })?;
    rows.collect()
}
