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
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::timeout_at;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use self::address::Address;
use self::connection::Connection;
pub(super) use self::settings::normalize;
pub(crate) use super::remote::Fault;
use super::remote::{RETRIES, Remote};
use super::{Schema, time_left, timed_out, unavailable};
use crate::{Error, Result};

/// Starts a transaction whose locks do not outlive a frozen client, and whose commit is durable
/// whatever the server's default.
pub(crate) const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SELECT set_config('idle_in_transaction_session_timeout', '5s', true), \
    CASE current_setting('synchronous_commit') \
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// For each process. Writes are batched or brief, and managed databases allow few connections.
const MAX_CONNECTIONS: usize = 4;

/// A call with more time than this is a report or a bulk job. Those get only some of the
/// connections, so that deliveries never wait for them.
const LONG_CALL: Duration = Duration::from_secs(10);
const MAX_LONG_CALLS: usize = 2;

pub(crate) struct Postgres {
    address: Address,
    schema: &'static Schema,
    remote: Remote<Pool>,
}

/// A call holds a permit while it has a connection, and opens one only in place of its own or when
/// none is idle. So there are never more connections than permits.
struct Pool {
    calls: Semaphore,
    long_calls: Semaphore,
    idle: Mutex<Vec<Connection>>,
    /// Set from when a migration is found to be due until the schema is found to be ready.
    is_upgrading: AtomicBool,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            calls: Semaphore::new(MAX_CONNECTIONS),
            long_calls: Semaphore::new(MAX_LONG_CALLS),
            idle: Mutex::default(),
            is_upgrading: AtomicBool::new(false),
        }
    }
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
            self.call(pool, deadline, &work).await.map_err(|error| {
                if error == timed_out() && pool.is_upgrading.load(Relaxed) {
                    return unavailable(
                        "it is being upgraded to a new schema version, or the upgrade is waiting \
                         for another session's lock",
                    );
                }
                error
            })
        })
    }

    async fn call<T>(
        &self,
        pool: &Pool,
        mut deadline: Instant,
        work: &impl AsyncFn(&Client) -> Result<T, Fault>,
    ) -> Result<T> {
        let permits = async {
            let is_long = time_left(deadline) > LONG_CALL;
            (pool.long_calls.acquire_many(is_long.into()).await, pool.calls.acquire().await)
        };
        let _permits = timeout_at(deadline.into(), permits).await.map_err(|_| timed_out())?;
        let mut retries = 0;
        loop {
            if time_left(deadline).is_zero() {
                return Err(timed_out());
            }
            let idle = if retries == 0 { pool.idle.lock().pop() } else { None };
            let mut connection = match idle {
                Some(connection) => connection,
                None => self.open(pool, &mut deadline).await?,
            };
            let fault = match connection.call(deadline, work).await {
                Ok(result) => {
                    pool.idle.lock().push(connection);
                    return Ok(result);
                }
                Err(fault) => fault,
            };
            // This connection may be in a transaction, so it is closed. If a NAT forgot it, it
            // has likely forgotten the idle ones too, and each would cost another call a wait.
            if connection.is_silent {
                pool.idle.lock().clear();
            }
            match fault {
                Fault::Passing(_) if retries < RETRIES => retries += 1,
                fault => return Err(fault.into_error()),
            }
        }
    }

    async fn open(&self, pool: &Pool, deadline: &mut Instant) -> Result<Connection> {
        let connecting = timeout_at((*deadline).into(), connect::connect(&self.address));
        let mut connection = connecting.await.map_err(|_| timed_out())??;
        let migrating =
            migrate::migrate(&mut connection, self.schema, *deadline, &pool.is_upgrading);
        *deadline += migrating.await.map_err(Fault::into_error)?;
        Ok(connection)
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
}
