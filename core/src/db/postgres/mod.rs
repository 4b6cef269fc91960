//! PostgreSQL connections.
//!
//! Leave nothing in the session: a named statement or a setting that outlives its transaction
//! breaks behind PgBouncer.

mod tls;
mod url;

use std::error::Error as _;
use std::ops::Deref;

use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config};

use self::tls::Tls;
pub(crate) use super::remote::Fault;
use super::remote::{Connect, Remote};
use super::schema::Versions;
use super::{Schema, unavailable};
use crate::Result;

/// Starts a transaction whose locks do not outlive a frozen client, and whose commit is durable
/// whatever the server's default.
pub(crate) const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SELECT set_config('idle_in_transaction_session_timeout', '5s', true), \
    CASE current_setting('synchronous_commit') \
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// The advisory lock under which tables are created: "fshk" in ASCII.
const LOCK_SCHEMA: &str = "SELECT pg_advisory_xact_lock(1718839403, 0)";

pub(crate) type Postgres = Remote<Server>;

impl Postgres {
    pub fn new(url: &str, schema: &'static Schema) -> Result<Self> {
        let (config, tls) = url::parse(url)?;
        Ok(Self::with(Server { config, tls, schema }))
    }
}

#[derive(Clone)]
pub(crate) struct Server {
    config: Config,
    tls: Tls,
    schema: &'static Schema,
}

pub(crate) struct Connection {
    client: Client,
    task: AbortHandle,
}

impl Connect for Server {
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection> {
        let (client, driver) =
            self.config.connect(self.tls.connector()?).await.map_err(describe)?;
        let connection = Connection { client, task: tokio::spawn(driver).abort_handle() };
        match self.migrate(&connection).await {
            Ok(()) => Ok(connection),
            Err(Fault::Passing(error) | Fault::Final(error)) => Err(error),
        }
    }
}

impl Server {
    /// Looks before it locks, so that a role with no right to create tables can use a ready store.
    async fn migrate(&self, client: &Client) -> Result<(), Fault> {
        if self.upgrade(client).await?.is_none() {
            return Ok(());
        }
        client.batch_execute(&format!("{BEGIN}; {LOCK_SCHEMA}")).await?;
        let script = self.upgrade(client).await?.unwrap_or_default();
        Ok(client.batch_execute(&format!("{script} COMMIT")).await?)
    }

    async fn upgrade(&self, client: &Client) -> Result<Option<String>, Fault> {
        // The catalog is read as a table: `to_regclass` may answer from a cache older than the lock.
        let exists =
            "SELECT FROM pg_class WHERE relname = 'fiscalhook_schema' AND pg_table_is_visible(oid)";
        let mut found = None;
        if !client.query_typed(exists, &[]).await?.is_empty() {
            let row = client
                .query_typed_opt(Schema::VERSIONS, &[(&self.schema.name, Type::TEXT)])
                .await?;
            if let Some(row) = row {
                found = Some(Versions { required: row.try_get(0)?, applied: row.try_get(1)? });
            }
        }
        Ok(self.schema.upgrade(found)?)
    }
}

impl Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Connection {
    /// Left alone, the task would keep the socket open until a frozen server answered.
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let passing = [
            SqlState::ADMIN_SHUTDOWN,
            SqlState::CRASH_SHUTDOWN,
            SqlState::IDLE_SESSION_TIMEOUT,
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
fn describe(error: tokio_postgres::Error) -> crate::Error {
    match (error.as_db_error(), error.source()) {
        (Some(server), _) => unavailable(format_args!("PostgreSQL says: {}", server.message())),
        (None, Some(cause)) => unavailable(format_args!("PostgreSQL: {error}: {cause}")),
        (None, None) => unavailable(format_args!("PostgreSQL: {error}")),
    }
}
