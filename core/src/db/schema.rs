//! Schema versions, and the script that upgrades a store.
//!
//! `fiscalhook_schema` has two rows for each part of the product. The row named `dedup` holds the
//! oldest version of the code that may use the store, and `dedup:applied` the last migration that
//! ran. So a migration that only adds leaves older processes working during a deploy.

use super::refuse_newer;
use crate::{Error, Result};

/// The tables of one part of the product, in one SQL dialect.
pub(crate) struct Schema {
    /// The part's name in `fiscalhook_schema`.
    pub name: &'static str,
    /// The script that leads to each version, from 1. A released script never changes.
    pub migrations: &'static [&'static str],
    /// The oldest version whose code still works once every migration has run. Raise it only with
    /// a migration that changes or removes something that older code needs.
    pub oldest_reader: i64,
    /// Whether a database that has none of these tables gets them.
    pub may_create: bool,
}

/// What `fiscalhook_schema` says of one part.
#[derive(Clone, Copy, Default)]
pub(super) struct Versions {
    /// Code that knows only older versions must not use the store.
    pub required: i64,
    pub applied: i64,
}

impl Schema {
    /// The migrations that a store with these versions lacks, if it is behind.
    pub(super) fn due(&self, found: Versions) -> Result<Option<&'static [&'static str]>> {
        refuse_newer(found.required, self.migrations.len() as i64)?;
        if found.applied == 0 && !self.may_create {
            return Err(Error::config(
                "this database has no fiscalhook store, and was left as it is: check its address, \
                 or make the store with `fiscalhook migrate`",
            ));
        }
        Ok(self.migrations.get(found.applied.max(0) as usize..).filter(|due| !due.is_empty()))
    }
}

/// In the dialect that SQLite and PostgreSQL share.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
impl Schema {
    /// Takes the part's name. Version 1 wrote no row for the last migration.
    pub(super) const VERSIONS: &str = "
        SELECT version,
            coalesce((SELECT version FROM fiscalhook_schema WHERE name = $1 || ':applied'), version)
        FROM fiscalhook_schema WHERE name = $1";

    pub(super) const CREATE: &str = "CREATE TABLE IF NOT EXISTS fiscalhook_schema \
                                     (name TEXT PRIMARY KEY, version BIGINT NOT NULL);";

    /// The script that brings a store up from the versions found, if it is behind.
    pub(super) fn upgrade(&self, found: Option<Versions>) -> Result<Option<String>> {
        let Self { name, migrations, oldest_reader, .. } = self;
        let latest = migrations.len();
        let Some(due) = self.due(found.unwrap_or_default())? else { return Ok(None) };
        Ok(Some(format!(
            "{} {} INSERT INTO fiscalhook_schema \
             VALUES ('{name}', {oldest_reader}), ('{name}:applied', {latest}) \
             ON CONFLICT (name) DO UPDATE SET version = excluded.version;",
            Self::CREATE,
            due.concat(),
        )))
    }
}
