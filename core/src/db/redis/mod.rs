//! Calls to Redis. A process has one connection, on which the calls of all its threads are pipelined.

mod address;

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{Either, select};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisError};
use rustls::pki_types::ServerName;
use tokio::sync::Mutex;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout_at};
use tokio_rustls::TlsConnector;

use self::address::Address;
pub(super) use self::address::normalize;
pub(crate) use super::remote::Fault;
use super::remote::{MAX_SILENCE, RETRIES, Remote};
use super::{refuse_newer, timed_out, unavailable};
use crate::{Error, Result};

const VERSION_KEY: &str = "fiscalhook:schema";

pub(crate) struct Redis {
    address: Address,
    version: i64,
    remote: Remote<Shared>,
}

/// Locked only to copy or to replace the connection.
type Shared = Mutex<Option<Arc<Connection>>>;

struct Connection {
    client: MultiplexedConnection,
    task: AbortHandle,
}

impl Redis {
    /// `version` is that of the keys and values that the caller writes.
    pub fn new(url: &str, version: i64) -> Result<Self> {
        Ok(Self { address: Address::parse(url)?, version, remote: Remote::default() })
    }

    /// Runs `work`. It may be run again after a try whose reply was lost, so it must be safe to
    /// repeat.
    pub fn run<T: Send>(
        &self,
        deadline: Instant,
        work: impl AsyncFn(&mut MultiplexedConnection) -> Result<T, Fault> + Sync,
    ) -> Result<T> {
        self.remote.block_on(async |shared| {
            let result = timeout_at(deadline.into(), self.call(shared, &work)).await;
            // Lets the task of a replaced connection close its socket.
            tokio::task::yield_now().await;
            result.map_err(|_| timed_out())?
        })
    }

    async fn call<T>(
        &self,
        shared: &Shared,
        work: &impl AsyncFn(&mut MultiplexedConnection) -> Result<T, Fault>,
    ) -> Result<T> {
        let mut connection = self.connection(shared, None).await?;
        for _ in 0..RETRIES {
            // A busy server is as silent as a lost connection, but answers the old connection before
            // a new one. So the call is repeated only if a new one is ready first.
            let replace = async {
                sleep(MAX_SILENCE).await;
                match self.connection(shared, Some(&connection)).await {
                    Ok(_) => {}
                    Err(_) => std::future::pending().await,
                }
            };
            let mut client = connection.client.clone();
            match select(pin!(work(&mut client)), pin!(replace)).await {
                Either::Left((Ok(result), _)) => return Ok(result),
                Either::Left((Err(Fault::Final(error)), _)) => return Err(error),
                Either::Left((Err(Fault::Passing(_)), _)) | Either::Right(_) => {}
            }
            connection = self.connection(shared, Some(&connection)).await?;
        }
        work(&mut connection.client.clone()).await.map_err(Fault::into_error)
    }

    /// The shared connection, which is replaced first if it is the one that `failed`.
    async fn connection(
        &self,
        shared: &Shared,
        failed: Option<&Arc<Connection>>,
    ) -> Result<Arc<Connection>> {
        let mut shared = shared.lock().await;
        let has_failed = |current| failed.is_some_and(|failed| Arc::ptr_eq(failed, current));
        if let Some(current) = shared.as_ref().filter(|current| !has_failed(current)) {
            return Ok(Arc::clone(current));
        }
        let connection = Arc::new(self.connect().await?);
        Ok(Arc::clone(shared.insert(connection)))
    }

    async fn connect(&self) -> Result<Connection> {
        let Address { endpoint, login, tls } = &self.address;
        let failed = |error: std::io::Error| describe(error.into());
        let (mut socket, _) = endpoint.open(|_| Ok(())).await.map_err(failed)?;
        if let Some((name, tls)) = tls {
            let connector = TlsConnector::from(Arc::new(tls.load()?));
            let name = ServerName::try_from(name.clone()).map_err(unavailable)?;
            socket = Box::new(connector.connect(name, socket).await.map_err(failed)?);
        }
        // The caller's deadline is the only one.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let (client, driver) = MultiplexedConnection::new_with_config(login, socket, config)
            .await
            .map_err(describe)?;
        let mut connection = Connection { client, task: tokio::spawn(driver).abort_handle() };
        let (found,) = redis::pipe()
            .set_nx(VERSION_KEY, self.version)
            .ignore()
            .get(VERSION_KEY)
            .query_async(&mut connection.client)
            .await
            .map_err(describe)?;
        refuse_newer(found, self.version)?;
        Ok(connection)
    }
}

impl Drop for Connection {
    /// Left alone, the task would keep the socket open until a silent server answered.
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        // After a failover, the old connection leads to a replica.
        if error.is_unrecoverable_error() || error.is_io_error() || error.code() == Some("READONLY")
        {
            Self::Passing(describe(error))
        } else {
            Self::Final(describe(error))
        }
    }
}

fn describe(error: RedisError) -> Error {
    // Inside a script, a missing right has no code, and each version words it differently.
    const DENIED: &[&str] = &["no permissions", "ACL failure", "user executing the script can't"];
    let message = error.to_string().replace(char::is_control, " ");
    if DENIED.iter().any(|words| message.contains(words)) {
        return Error::config(format!(
            "the Redis user lacks a right. It needs the keys fiscalhook:* and the commands EVALSHA, \
             SCRIPT LOAD, TIME, GET, SET, SETNX and SELECT. Redis says: {message}"
        ));
    }
    unavailable(format_args!("Redis: {message}"))
}
