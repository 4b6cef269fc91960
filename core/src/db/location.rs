//! Reads the `store` argument. It may hold a password, so no message repeats it.

use std::path::{self, PathBuf};

use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Memory,
    /// Absolute, so that a later change of directory does not open another file.
    File(PathBuf),
    /// The URLs are normalized, so that two spellings of an address share their connections.
    Postgres(String),
    Mysql(String),
    Redis(String),
}

impl Location {
    pub fn parse(store: &str) -> Result<Self> {
        let store = store.trim();
        let Some((scheme, rest)) = store.split_once("://") else {
            return Self::file(store);
        };
        // A drive, as in `C://dados/hooks.db`.
        if cfg!(windows) && scheme.len() == 1 && !rest.contains('@') {
            return Self::file(store);
        }
        let scheme = scheme.to_ascii_lowercase();
        let url = format!("{scheme}://{rest}");
        // SQLAlchemy adds its driver's name, as in `postgresql+psycopg`.
        match scheme.split_once('+').unwrap_or((&scheme, "")) {
            ("postgres" | "postgresql" | "pgsql" | "pdo-pgsql" | "postgis", _) => {
                #[cfg(feature = "postgres")]
                let url = super::postgres::normalize(&url)?;
                Ok(Self::Postgres(url))
            }
            ("mysql" | "mysql2" | "mysqli" | "pdo-mysql" | "mariadb", _) => {
                #[cfg(feature = "mysql")]
                let url = super::mysql::normalize(&url)?;
                Ok(Self::Mysql(url))
            }
            ("redis" | "rediss" | "valkey" | "valkeys" | "unix", "")
            | ("redis" | "valkey", "unix" | "socket") => {
                #[cfg(feature = "redis")]
                let url = super::redis::normalize(&url)?;
                Ok(Self::Redis(url))
            }
            ("sqlite" | "sqlite3", "" | "pysqlite" | "aiosqlite") => match rest.strip_prefix('/') {
                Some(path) if !path.contains('?') => Self::file(path),
                _ => Err(Error::config(
                    "a SQLite URL must be sqlite:///relative/path or sqlite:////absolute/path, \
                     with no options",
                )),
            },
            _ => Err(unknown()),
        }
    }

    fn file(path: &str) -> Result<Self> {
        if path.eq_ignore_ascii_case(":memory:") {
            return Ok(Self::Memory);
        }
        if is_connection_string(path) || path.contains('\0') {
            return Err(unknown());
        }
        path::absolute(path).map(Self::File).map_err(|_| unknown())
    }

    /// The error for a store that this build leaves out.
    pub fn not_built(&self) -> Error {
        let feature = match self {
            Self::Memory | Self::File(_) => "sqlite",
            Self::Postgres(_) => "postgres",
            Self::Mysql(_) => "mysql",
            Self::Redis(_) => "redis",
        };
        Error::config(format!("this store needs fiscalhook's \"{feature}\" feature"))
    }
}

/// A mistyped URL or another library's DSN must not become a new, empty file. Nor may its password
/// be printed as part of a path.
fn is_connection_string(store: &str) -> bool {
    const SLASHES: [char; 2] = ['/', '\\'];
    let first_part = store.split(SLASHES).next().unwrap_or_default();
    let first_name = store.split(SLASHES).find(|part| !part.is_empty()).unwrap_or_default();
    let is_windows_drive = first_name.len() == 2 && first_name.ends_with(':');
    first_part.contains('=')
        || first_part.find(':').is_some_and(|colon| colon != 1)
        || first_name.contains(':') && !is_windows_drive && store.contains('@')
        || store.contains("password=")
}

fn unknown() -> Error {
    Error::config(
        "store must be the path of a SQLite file, \":memory:\", or a postgres://, mysql://, \
         redis:// or rediss:// URL. A name=value connection string must be written as a URL",
    )
}
