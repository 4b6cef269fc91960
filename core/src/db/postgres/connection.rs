//! One connection: it notices when it has been lost, and cancels a query that runs out of time.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, Fuse, select, try_join};
use tokio::time::{timeout, timeout_at};
use tokio_postgres::Client;

use super::Fault;
use super::cancel::Canceller;
use crate::db::pool::Pooled;
use crate::db::remote::MAX_SILENCE;
use crate::db::{timed_out, unavailable};

/// How long a call may overrun its deadline to cancel its query. A frozen server takes all of it.
const CANCEL_TIME: Duration = Duration::from_millis(600);

/// A server ignores a cancel request that arrives before the query has started, so it is repeated.
const CANCEL_REPEATS: u32 = 2;
const CANCEL_PAUSE: Duration = Duration::from_millis(100);

/// Reads and writes the socket. The caller polls it, so dropping it closes the socket at once.
pub(super) type Driver = BoxFuture<'static, Result<(), tokio_postgres::Error>>;

pub(super) struct Connection {
    client: Client,
    driver: Fuse<Driver>,
    pub canceller: Canceller,
    /// False behind a pooler.
    pub is_direct: bool,
    /// Whether the last probe went unanswered.
    is_silent: bool,
    is_new: bool,
}

impl Connection {
    pub fn new(client: Client, driver: Driver, canceller: Canceller) -> Self {
        let driver = driver.fuse();
        Self { client, driver, canceller, is_direct: false, is_new: true, is_silent: false }
    }

    /// Runs a caller's work. A connection that has been idle is first sent an empty query, whose
    /// prompt answer tells a slow query from a lost connection.
    pub async fn call<T>(
        &mut self,
        deadline: Instant,
        work: impl AsyncFnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if std::mem::take(&mut self.is_new) {
            return self.run_until(deadline, work).await;
        }
        let (is_direct, mut is_silent) = (self.is_direct, false);
        let probed = async |client: &Client| {
            let probe = async {
                let answer = timeout(MAX_SILENCE, client.batch_execute("")).await;
                is_silent = answer.is_err();
                Ok(answer.map_err(|_| Fault::Passing(timed_out()))??)
            };
            if is_direct {
                return Ok(try_join(probe, work(client)).await?.1);
            }
            // Some poolers, such as Supabase's, lose a query that is sent before the transaction
            // ahead of it has ended. Behind a pooler, the probe therefore costs a round trip.
            probe.await?;
            work(client).await
        };
        let result = self.run_until(deadline, probed).await;
        self.is_silent = is_silent;
        result
    }

    /// Runs `work`, and cancels its query at the deadline. Closing the socket would not end it: a
    /// server that waits for a lock does not notice. After a timeout, drop the connection.
    pub async fn run_until<T>(
        &mut self,
        deadline: Instant,
        work: impl AsyncFnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut work = pin!(drive(&mut self.driver, work(&self.client)));
        if let Ok(result) = timeout_at(deadline.into(), &mut work).await {
            return result;
        }
        let cancel = async {
            self.canceller.cancel().await;
            for _ in 0..CANCEL_REPEATS {
                // A late success does not count: a cancelled commit succeeds without its replicas.
                if timeout(CANCEL_PAUSE, &mut work).await.is_ok() {
                    break;
                }
                self.canceller.cancel().await;
            }
        };
        let _ = timeout(CANCEL_TIME, cancel).await;
        Err(timed_out().into())
    }

    /// Runs `work` that cannot wait for a lock, and so needs no cancelling.
    pub async fn run<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        drive(&mut self.driver, work(&self.client)).await
    }
}

impl Pooled for Connection {
    fn is_silent(&self) -> bool {
        self.is_silent
    }
}

async fn drive<T>(
    driver: &mut Fuse<Driver>,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    match select(pin!(work), driver).await {
        Either::Left((result, _)) => result,
        Either::Right((end, work)) => {
            // The server's last words say more than the closed socket does.
            let last_words = end.err().filter(|error| error.code().is_some());
            match (last_words, work.now_or_never()) {
                (Some(error), _) => Err(Fault::Passing(super::describe(error))),
                (None, Some(result)) => result,
                (None, None) => Err(Fault::Passing(unavailable("PostgreSQL: connection closed"))),
            }
        }
    }
}
