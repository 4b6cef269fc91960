//! Sends signed requests over HTTP, only to addresses that the policy allows.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use hyper::body::Bytes;
use tokio::runtime::{self, Runtime};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout, timeout_at};

use super::address::{Policy, Refusal};
use crate::sender::client::{self, Answer, Client, Dns, TIME_LIMIT};
use crate::{Error, ErrorCode, Result};

/// The most attempts that one dispatcher has under way. It is below the usual limit of 1,024 open
/// files.
pub(super) const MAX_IN_FLIGHT: usize = 768;

pub(super) struct SignedRequest {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

pub(super) struct Transport {
    clients: Arc<Clients>,
    runtime: Option<Runtime>,
}

struct Clients {
    policy: Policy,
    https: Client,
    /// Dials loopback or nothing.
    http: Client,
}

impl Transport {
    pub fn new(policy: Policy) -> Result<Self> {
        let tls = client::system_trust();
        let [https, http] = [true, false]
            .map(|encrypted| Client::new(checked_dns(&policy, encrypted), tls.clone()));
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("fiscalhook-sender")
            // A stuck lookup holds its thread, so there must be one for each attempt in flight.
            .max_blocking_threads(2 * MAX_IN_FLIGHT)
            .enable_all()
            .build()
            .map_err(|error| Error::new(ErrorCode::InternalError, error.to_string()))?;
        Ok(Self { clients: Arc::new(Clients { policy, https, http }), runtime: Some(runtime) })
    }

    /// Checks a URL for its registration.
    pub fn check(&self, url: &str) -> Result<(), Refusal> {
        let (clients, url) = (Arc::clone(&self.clients), url.to_owned());
        let (done, checked) = mpsc::channel();
        self.spawn(async move {
            let verdict = timeout(TIME_LIMIT, clients.policy.check(&url)).await;
            let _ = done.send(verdict.map(|verdict| verdict.map(drop)));
        });
        checked.recv().ok().and_then(Result::ok).unwrap_or(Err("its host name does not resolve"))
    }

    /// Starts an attempt, and returns at once. `done` is called within the time limit.
    pub fn send(&self, request: SignedRequest, done: impl FnOnce(Answer) + Send + 'static) {
        let clients = Arc::clone(&self.clients);
        self.spawn(async move {
            // A task of its own, so that even a panic ends in an answer.
            done(tokio::spawn(clients.attempt(request)).await.unwrap_or_else(Answer::failed));
        });
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.as_ref().expect("the runtime stays until drop").spawn(task);
    }
}

impl Clients {
    /// The host is checked here for every attempt, even one that will reuse a connection.
    async fn attempt(
        self: Arc<Self>,
        SignedRequest { url, headers, body }: SignedRequest,
    ) -> Answer {
        let deadline = Instant::now() + TIME_LIMIT;
        match timeout_at(deadline, self.policy.check(&url)).await {
            Ok(Ok(url)) => {
                let client = if url.scheme() == "https" { &self.https } else { &self.http };
                post_whole(client, url.as_str(), &headers, body, deadline).await
            }
            Ok(Err(refusal)) => Answer::failed(refused(refusal)),
            Err(_) => Answer::timed_out(),
        }
    }
}

/// An endpoint can answer before it has read the body, which hyper then goes on writing. The attempt
/// lasts until that is over, so that the body counts as in flight for as long as it is in memory.
async fn post_whole(
    client: &Client,
    url: &str,
    headers: &[(&str, String)],
    bytes: Vec<u8>,
    deadline: Instant,
) -> Answer {
    struct Body {
        bytes: Vec<u8>,
        _held: oneshot::Sender<()>,
    }

    impl AsRef<[u8]> for Body {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    let (_held, released) = oneshot::channel();
    let body = Bytes::from_owner(Body { bytes, _held });
    let mut answer = client.post(url, headers, body, deadline).await;
    let _ = timeout_at(deadline, released).await;
    // The clock decides, because a socket that gives up releases the body too.
    if answer.is_success() && Instant::now() >= deadline {
        answer.error = Some("the request was not read within 10 s".into());
    }
    answer
}

/// A new connection dials exactly the addresses that it has just checked, so an answer that
/// changes between two lookups gains nothing.
fn checked_dns(policy: &Policy, encrypted: bool) -> Dns {
    let policy = policy.clone();
    Dns(Arc::new(move |name| {
        let policy = policy.clone();
        Box::pin(async move {
            let addresses = policy.resolve(name, encrypted).await.map_err(refused)?;
            let sockets = addresses.into_iter().map(|address| SocketAddr::from((address, 0)));
            Ok(sockets.collect::<Vec<_>>().into_iter())
        })
    }))
}

fn refused(refusal: Refusal) -> String {
    format!("the URL is refused: {refusal}")
}

impl Drop for Transport {
    fn drop(&mut self) {
        // A plain drop would wait for a stuck name lookup, and panics in asynchronous code.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
