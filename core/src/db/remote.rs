//! Blocking calls, with a deadline, on a pool of network connections.
//!
//! The blocking PostgreSQL client has no deadline for a query, so the asynchronous clients run on a
//! small runtime. It has no thread of its own: the callers drive it while they wait.

use std::panic::resume_unwind;
use std::thread;
use std::time::Instant;

use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, RecycleResult};
use tokio::runtime::{self, Handle, Runtime};
use tokio::time::timeout_at;

use super::process::PerProcess;
use super::{timed_out, unavailable};
use crate::{Error, Result};

/// For each process. Writes are batched or brief, and managed databases allow few connections.
const MAX_CONNECTIONS: usize = 4;

pub(crate) trait Connect: Clone + Send + Sync {
    type Connection: Send;

    fn connect(&self) -> impl Future<Output = Result<Self::Connection>> + Send;
}

/// Why a call failed.
pub(crate) enum Fault {
    /// A connection that died while idle, or a lost race: worth another try on a new connection.
    Passing(Error),
    Final(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

pub(crate) struct Remote<C: Connect> {
    connector: C,
    local: PerProcess<Local<C>>,
}

struct Local<C: Connect> {
    pool: Pool<Connector<C>>,
    runtime: Option<Runtime>,
}

impl<C: Connect> Remote<C> {
    pub(super) fn with(connector: C) -> Self {
        Self { connector, local: PerProcess::default() }
    }

    /// Runs `work` on a connection. It may be run again after a try whose reply was lost, so it
    /// must be safe to repeat.
    pub fn run<T: Send>(
        &self,
        deadline: Instant,
        work: impl AsyncFn(&mut C::Connection) -> Result<T, Fault> + Sync,
    ) -> Result<T> {
        let local = self.local.get(|| Local::new(self.connector.clone()))?;
        let runtime = local.runtime.as_ref().expect("the runtime stays until drop");
        let block = || runtime.block_on(local.run(deadline, &work));
        if Handle::try_current().is_err() {
            return block();
        }
        // Tokio panics when a thread that runs one runtime blocks on another.
        thread::scope(|scope| scope.spawn(block).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<C: Connect> Local<C> {
    fn new(connector: C) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let pool = Pool::builder(Connector(connector)).max_size(MAX_CONNECTIONS).build();
        Ok(Self { pool: pool.map_err(unavailable)?, runtime: Some(runtime.map_err(unavailable)?) })
    }

    async fn run<T>(
        &self,
        deadline: Instant,
        work: &impl AsyncFn(&mut C::Connection) -> Result<T, Fault>,
    ) -> Result<T> {
        let mut tries_left = 2;
        loop {
            let pooled = timeout_at(deadline.into(), self.pool.get()).await;
            let mut connection = pooled.map_err(|_| timed_out())?.map_err(|error| match error {
                PoolError::Backend(error) => error,
                error => unavailable(error),
            })?;
            let fault = match timeout_at(deadline.into(), work(&mut connection)).await {
                Ok(Ok(result)) => return Ok(result),
                Ok(Err(fault)) => fault,
                Err(_) => Fault::Final(timed_out()),
            };
            // It may be mid-query or mid-transaction, and what ended it has likely ended the
            // idle ones too. The yield lets their tasks close the sockets now.
            drop(Object::take(connection));
            self.pool.retain(|_, _| false);
            tokio::task::yield_now().await;
            match fault {
                Fault::Passing(_) if tries_left > 0 => tries_left -= 1,
                Fault::Passing(error) | Fault::Final(error) => return Err(error),
            }
        }
    }
}

impl<C: Connect> Drop for Local<C> {
    fn drop(&mut self) {
        // A plain drop would wait for a stuck name lookup, and panics in asynchronous code.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

struct Connector<C>(C);

impl<C: Connect> Manager for Connector<C> {
    type Type = C::Connection;
    type Error = Error;

    async fn create(&self) -> Result<C::Connection> {
        self.0.connect().await
    }

    /// No ping: it would cost every call a round trip, and a dead connection is retried anyway.
    async fn recycle(&self, _: &mut C::Connection, _: &Metrics) -> RecycleResult<Error> {
        Ok(())
    }
}
