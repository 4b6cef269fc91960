//! Exactly-once effects in your own database.
//!
//! A handler runs at least once. To make one of its effects happen exactly once, run
//! [`first_time`] in the same transaction, and do the work only if it returns `true`.

use std::str::FromStr;

use crate::{Error, Event, key};

/// The SQL of the database that holds `fiscalhook_seen`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// SQLite.
    Sqlite,
    /// PostgreSQL.
    Postgres,
    /// MySQL or MariaDB.
    Mysql,
}

impl Dialect {
    /// The statement that creates `fiscalhook_seen`, for your own migration.
    pub fn schema(self) -> &'static str {
        match self {
            Self::Sqlite => {
                "CREATE TABLE IF NOT EXISTS fiscalhook_seen (
    event_key TEXT NOT NULL,
    scope TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    PRIMARY KEY (event_key, scope)
)"
            }
            Self::Postgres => {
                "CREATE TABLE IF NOT EXISTS fiscalhook_seen (
    event_key TEXT NOT NULL,
    scope TEXT NOT NULL,
    seen_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (event_key, scope)
)"
            }
            // Binary, because the default collations fold case and pad spaces.
            Self::Mysql => {
                "CREATE TABLE IF NOT EXISTS fiscalhook_seen (
    event_key VARBINARY(64) NOT NULL,
    scope VARBINARY(400) NOT NULL,
    seen_at DATETIME NOT NULL,
    PRIMARY KEY (event_key, scope)
) ENGINE = InnoDB"
            }
        }
    }

    /// The insert, with a driver's own two placeholders.
    ///
    /// MySQL has no quiet form that can be trusted: `INSERT IGNORE` hides real errors, and the row
    /// count of `ON DUPLICATE KEY` depends on a client flag. So there a repeat is an error.
    pub(crate) fn insert(self, [key, scope]: [&str; 2]) -> String {
        let (now, on_conflict) = match self {
            Self::Mysql => ("UTC_TIMESTAMP()", ""),
            Self::Sqlite | Self::Postgres => ("CURRENT_TIMESTAMP", " ON CONFLICT DO NOTHING"),
        };
        format!(
            "INSERT INTO fiscalhook_seen (event_key, scope, seen_at) \
             VALUES ({key}, {scope}, {now}){on_conflict}"
        )
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.trim().to_ascii_lowercase().as_str() {
            "sqlite" | "sqlite3" => Ok(Self::Sqlite),
            "postgres" | "postgresql" | "pgsql" => Ok(Self::Postgres),
            "mysql" | "mariadb" => Ok(Self::Mysql),
            _ => Err(Error::config("the database must be sqlite, postgres, mysql or mariadb")),
        }
    }
}

/// Says whether this is the first time that the effect named `scope` is done for this event.
///
/// `execute` must run the statement with its two text parameters **inside your transaction**, and
/// return the number of rows inserted. On MySQL it returns 0 for error 1062, a duplicate key.
pub fn first_time<E: From<Error>>(
    dialect: Dialect,
    event: &Event,
    scope: &str,
    execute: impl FnOnce(&str, [&str; 2]) -> Result<u64, E>,
) -> Result<bool, E> {
    let placeholders = if dialect == Dialect::Postgres { ["$1", "$2"] } else { ["?", "?"] };
    let [key, scope] = parameters(event, scope)?;
    Ok(execute(&dialect.insert(placeholders), [&key, &scope])? == 1)
}

/// The table is the application's own, so its scopes do the work of a namespace.
pub(crate) fn parameters(event: &Event, scope: &str) -> Result<[String; 2], Error> {
    let key = key::of_event(key::DEFAULT_NAMESPACE, event);
    Ok([hex::encode(key), key::name("scope", scope)?.to_owned()])
}
