//! Exactly-once effects in your own database.
//!
//! A handler runs at least once. To make one of its effects happen exactly once, run
//! [`first_time`] in the same transaction, and do the work only if it returns `true`.

use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Event, key};

/// Platforms retry for about this long, so a younger row is still needed. The limit also catches a
/// number of days that was given for seconds.
const MIN_PRUNE_AGE: Duration = Duration::from_secs(86_400);

/// What an effect happens once for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Per {
    /// Each event, which is known by its id.
    #[default]
    Event,
    /// Each note and kind, whatever the event's id. An event that names no note goes by its id.
    State,
}

impl FromStr for Per {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.trim().to_ascii_lowercase().as_str() {
            "event" => Ok(Self::Event),
            "state" => Ok(Self::State),
            _ => Err(Error::config(r#"per must be "event" or "state""#)),
        }
    }
}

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

    /// The statement that deletes the rows of `fiscalhook_seen` older than this, which is at least
    /// a day. An effect whose row is gone happens again if its event is resent or replayed.
    pub fn prune_statement(self, older_than: Duration) -> Result<String, Error> {
        if older_than < MIN_PRUNE_AGE {
            return Err(Error::config("older_than is in seconds, and must be at least a day"));
        }
        let seconds = older_than.as_secs();
        let cutoff = match self {
            Self::Sqlite => format!("datetime('now', '-{seconds} seconds')"),
            Self::Postgres => format!("CURRENT_TIMESTAMP - INTERVAL '{seconds} seconds'"),
            Self::Mysql => format!("UTC_TIMESTAMP() - INTERVAL {seconds} SECOND"),
        };
        Ok(format!("DELETE FROM fiscalhook_seen WHERE seen_at < {cutoff}"))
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
    let (statement, [key, scope]) = first_time_statement(dialect, event, scope, Per::Event)?;
    Ok(execute(&statement, [&key, &scope])? == 1)
}

/// The statement of [`first_time`] and its two text parameters, for you to run **inside your
/// transaction** with any driver, an async one too.
///
/// It is the first time if one row is inserted. On MySQL a repeat is error 1062, a duplicate key.
pub fn first_time_statement(
    dialect: Dialect,
    event: &Event,
    scope: &str,
    per: Per,
) -> Result<(String, [String; 2]), Error> {
    let placeholders = if dialect == Dialect::Postgres { ["$1", "$2"] } else { ["?", "?"] };
    Ok((dialect.insert(placeholders), parameters(event, scope, per)?))
}

/// The table is the application's own, so its scopes do the work of a namespace.
pub(crate) fn parameters(event: &Event, scope: &str, per: Per) -> Result<[String; 2], Error> {
    let of_state = match per {
        Per::Event => None,
        Per::State => key::of_note_and_kind(key::DEFAULT_NAMESPACE, event),
    };
    let key = of_state.unwrap_or_else(|| key::of_event(key::DEFAULT_NAMESPACE, event));
    Ok([hex::encode(key), key::name("scope", scope)?.to_owned()])
}
