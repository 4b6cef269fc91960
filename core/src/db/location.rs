//! Reads the `store` argument. It may hold a password, so no message repeats it.

use std::path::{self, PathBuf};

use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Memory,
    /// Absolute, so that a later change of directory does not open another file.
    File(PathBuf),
    Postgres(String),
    Redis(String),
}

impl Location {
    pub fn parse(store: &str) -> Result<Self> {
        let store = store.trim();
        if store.eq_ignore_ascii_case(":memory:") {
            return Ok(Self::Memory);
        }
        if let Some((scheme, rest)) = store.split_once("://") {
            let scheme = scheme.to_ascii_lowercase();
            let url = format!("{scheme}://{rest}");
            return match scheme.as_str() {
                "postgres" | "postgresql" => Ok(Self::Postgres(url)),
                "redis" | "rediss" => Ok(Self::Redis(url)),
                _ => Err(unknown()),
            };
        }
        if is_connection_string(store) || store.contains('\0') {
            return Err(unknown());
        }
        path::absolute(store).map(Self::File).map_err(|_| unknown())
    }

    /// The error for a store that this build leaves out.
    pub fn not_built(&self) -> Error {
        let feature = match self {
            Self::Memory | Self::File(_) => "sqlite",
            Self::Postgres(_) => "postgres",
            Self::Redis(_) => "redis",
        };
        Error::config(format!("this store needs fiscalhook's \"{feature}\" feature"))
    }
}

/// A mistyped URL or another library's DSN must not become a new, empty file.
fn is_connection_string(store: &str) -> bool {
    let first_part = store.split(['/', '\\']).next().unwrap_or_default();
    // A colon in second place is a Windows drive.
    first_part.contains('=') || first_part.find(':').is_some_and(|colon| colon != 1)
}

fn unknown() -> Error {
    Error::config(
        "store must be the path of a SQLite file, \":memory:\", \
         or a postgres://, redis:// or rediss:// URL",
    )
}
