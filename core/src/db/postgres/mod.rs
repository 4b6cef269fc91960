//! Calls to PostgreSQL, on a small pool of connections.
//!
//! Leave nothing in the session: a named statement or a setting that outlives its transaction
//! breaks behind PgBouncer.

mod address;
mod cancel;
mod connect;
mod connection;
mod migrate;
mod settings;

use std::error::Error as _;
use std::io;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use tokio::time::timeout_at;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use self::address::Address;
use self::connection::Connection;
pub(super) use self::settings::normalize;
use super::pool::Pool;
pub(crate) use super::remote::Fault;
use super::remote::Remote;
use super::{Schema, timed_out, unavailable};
use crate::{Error, Result};

/// Starts a transaction whose locks do not outlive a frozen client, and whose commit is durable
/// whatever the server's default.
pub(crate) const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SELECT set_config('idle_in_transaction_session_timeout', '5s', true), \
    CASE current_setting('synchronous_commit') \
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

pub(crate) struct Postgres {
    address: Address,
    schema: &'static Schema,
    remote: Remote<Pool<Connection>>,
}

impl Postgres {
    pub fn new(url: &str, schema: &'static Schema) -> Result<Self> {
        Ok(Self { address: Address::parse(url)?, schema, remote: Remote::default() })
    }

    /// Runs `work` on a connection. It may be run again after a try whose reply was lost, so it
    /// must be safe to repeat. If this call has to run a migration, that time is added to its own.
    pub fn run<T: Send>(
        &self,
        deadline: Instant,
        work: impl AsyncFn(&Client) -> Result<T, Fault> + Sync,
    ) -> Result<T> {
        self.remote.block_on(async |pool| {
            let open = async |deadline| self.open(deadline, &pool.is_upgrading).await;
            let work = async |connection: &mut Connection, deadline| {
                connection.call(deadline, &work).await
            };
            pool.call(deadline, open, work).await
        })
    }

    async fn open(
        &self,
        deadline: Instant,
        is_upgrading: &AtomicBool,
    ) -> Result<(Connection, Duration)> {
        let connecting = timeout_at(deadline.into(), connect::connect(&self.address));
        let mut connection = connecting.await.map_err(|_| timed_out())??;
        let migrating =
            migrate::migrate(&mut connection, self.schema, deadline, is_upgrading).await;
        Ok((connection, migrating.map_err(Fault::into_error)?))
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let passing = [
            SqlState::ADMIN_SHUTDOWN,
            SqlState::CRASH_SHUTDOWN,
            SqlState::IDLE_SESSION_TIMEOUT,
            // After a failover, the old connection leads to a standby.
            SqlState::READ_ONLY_SQL_TRANSACTION,
            SqlState::T_R_DEADLOCK_DETECTED,
            SqlState::T_R_SERIALIZATION_FAILURE,
            SqlState::UNIQUE_VIOLATION,
        ];
        if error.code().is_none_or(|code| passing.contains(code)) {
            Self::Passing(describe(error))
        } else {
            Self::Final(describe(error))
        }
    }
}

/// Leaves out the server's "detail", which can quote a whole row.
fn describe(error: tokio_postgres::Error) -> Error {
    // The second comes when the role may use no schema of its search path.
    let denied = [SqlState::INSUFFICIENT_PRIVILEGE, SqlState::INVALID_SCHEMA_NAME];
    match (error.as_db_error(), error.source()) {
        (Some(server), _) if denied.contains(server.code()) => Error::config(format!(
            "the PostgreSQL role lacks a right: {}. Grant it, or run `fiscalhook migrate` as the \
             owner if the tables are missing or out of date",
            server.message().replace(char::is_control, " ")
        )),
        (Some(server), _) => unavailable(format_args!("PostgreSQL says: {}", server.message())),
        (None, Some(cause)) => unavailable(format_args!("PostgreSQL: {error}: {cause}")),
        (None, None) => unavailable(format_args!("PostgreSQL: {error}")),
    }
    .with_refusal(is_refusal(&error))
}

/// Tells a wrong login, database or certificate from a server that is starting, full or cut off.
fn is_refusal(error: &tokio_postgres::Error) -> bool {
    // Connections, lost races, resources, locks, shutdown and start-up, and the operating system.
    let passing = ["08", "40", "53", "55", "57", "58"];
    match (error.code(), error.source().and_then(|cause| cause.downcast_ref::<io::Error>())) {
        (Some(code), _) => !passing.iter().any(|class| code.code().starts_with(class)),
        // This is how TLS reports a certificate that fails its check.
        (None, Some(cause)) => cause.kind() == io::ErrorKind::InvalidData,
        (None, None) => !error.is_closed(),
    }
}
