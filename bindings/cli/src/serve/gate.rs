//! Limits the calls in progress on a route that an account can make slow, such as with an endpoint
//! or a name server that hangs. Each call holds a thread, and without this one account could take
//! all those that publishing needs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

const CALLS_PER_ACCOUNT: usize = 4;
const CALLS: usize = 256;

/// Long enough for a burst of quick calls. A call that waits holds a connection, so it is no longer.
const WAIT: Duration = Duration::from_secs(5);

pub struct Gate {
    all: Arc<Semaphore>,
    /// The accounts that have calls in progress, or waiting.
    accounts: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Gate {
    pub fn new() -> Self {
        Self { all: Arc::new(Semaphore::new(CALLS)), accounts: Mutex::default() }
    }

    /// Waits for the account's turn, and runs `work` outside the runtime's pool of threads.
    pub async fn run<T: Send + 'static>(
        &self,
        account: String,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, StatusCode> {
        let (own, all) = (self.semaphore_of(account), Arc::clone(&self.all));
        let turn = async { (own.acquire_owned().await, all.acquire_owned().await) };
        let permits = timeout(WAIT, turn).await.map_err(|_| StatusCode::TOO_MANY_REQUESTS)?;
        let (done, result) = oneshot::channel();
        // The permits go with the thread, which works on if the client hangs up.
        let spawned = thread::Builder::new().spawn(move || {
            let _permits = permits;
            let _ = done.send(work());
        });
        spawned.map_err(|_| StatusCode::TOO_MANY_REQUESTS)?;
        result.await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn semaphore_of(&self, account: String) -> Arc<Semaphore> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        accounts.retain(|_, semaphore| semaphore.strong_count() > 0);
        accounts.get(&account).and_then(Weak::upgrade).unwrap_or_else(|| {
            let semaphore = Arc::new(Semaphore::new(CALLS_PER_ACCOUNT));
            accounts.insert(account, Arc::downgrade(&semaphore));
            semaphore
        })
    }
}
