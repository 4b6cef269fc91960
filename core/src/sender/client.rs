//! Makes requests as the platforms do: with one deadline for everything, and a limit on the answer.
//!
//! hyper's own client has no proxy, redirect or decompression that would need turning off.

use std::error::Error;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{Method, Request, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tokio::time::{Instant, timeout_at};

use super::socket::Socket;

/// Both providers' limit, from the name lookup to the last byte that is read.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);

/// How much of a receiver's response is kept. The rest is never read.
const RESPONSE_BYTES: usize = 1024;

/// Shorter than the usual servers keep an idle connection, so that one is rarely closed under us.
const IDLE_TIME: Duration = Duration::from_millis(1500);

type Failure = Box<dyn Error + Send + Sync>;
type Lookup = Pin<Box<dyn Future<Output = Result<std::vec::IntoIter<SocketAddr>, Failure>> + Send>>;

/// Gives the addresses to dial for a name. The client uses no others.
#[derive(Clone)]
pub(crate) struct Dns(pub Arc<dyn Fn(String) -> Lookup + Send + Sync>);

impl tower_service::Service<Name> for Dns {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = Failure;
    type Future = Lookup;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Lookup {
        self.0(name.as_str().to_owned())
    }
}

#[derive(Clone)]
struct Connector(HttpConnector<Dns>);

impl tower_service::Service<Uri> for Connector {
    type Response = Socket;
    type Error = Failure;
    type Future = Pin<Box<dyn Future<Output = Result<Socket, Failure>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        self.0.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = self.0.call(uri);
        Box::pin(async { Ok(Socket::new(connecting.await?, TIME_LIMIT)) })
    }
}

/// How a request ended.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The status, if one came.
    pub status: Option<u16>,
    /// The start of the response's body.
    pub body: Vec<u8>,
    /// Why the exchange did not end in time, or at all.
    pub error: Option<String>,
    /// The `Retry-After` header.
    pub retry_after: Option<String>,
    /// Whether no connection was made, so that the server cannot have seen the request.
    pub never_connected: bool,
}

impl Answer {
    /// Whether a platform counts the event as delivered.
    pub fn is_success(&self) -> bool {
        self.error.is_none() && self.status.is_some_and(|status| (200..300).contains(&status))
    }

    /// Whether the time limit ended the exchange.
    pub fn is_timeout(&self) -> bool {
        self.error == Self::timed_out().error
    }

    pub(crate) fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }

    pub(crate) fn timed_out() -> Self {
        Self::failed("no complete answer within 10 s")
    }
}

/// An HTTP client. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Client(hyper_util::client::legacy::Client<HttpsConnector<Connector>, Full<Bytes>>);

/// Trusts the system's authorities, or those in `SSL_CERT_FILE`.
pub(crate) fn system_trust() -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    rustls::ClientConfig::builder_with_provider(crate::tls::provider().into())
        .with_safe_default_protocol_versions()
        .expect("ring has the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
}

impl Client {
    /// A client with no address policy, for a URL that the person at the terminal chose.
    pub fn for_any_address() -> Self {
        let dns = Dns(Arc::new(|name| {
            Box::pin(async {
                Ok(tokio::net::lookup_host((name, 0)).await?.collect::<Vec<_>>().into_iter())
            })
        }));
        Self::new(dns, system_trust())
    }

    pub(crate) fn new(dns: Dns, tls: rustls::ClientConfig) -> Self {
        let mut tcp = HttpConnector::new_with_resolver(dns);
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // Shared among a host's addresses, so that a dead one leaves time for the next.
        tcp.set_connect_timeout(Some(TIME_LIMIT));
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIME)
            .http1_title_case_headers(true)
            .http1_max_buf_size(64 << 10)
            .build(connector.enable_http1().wrap_connector(Connector(tcp)));
        Self(client)
    }

    /// Posts a body, and follows no redirect.
    pub async fn post(
        &self,
        url: &str,
        headers: &[(&str, String)],
        body: impl Into<Bytes>,
        deadline: Instant,
    ) -> Answer {
        self.request(Method::POST, url, headers, body, RESPONSE_BYTES, deadline).await
    }

    /// Makes a request, follows no redirect, and reads at most `limit` bytes of the response's body.
    pub async fn request(
        &self,
        method: Method,
        url: &str,
        headers: &[(&str, String)],
        body: impl Into<Bytes>,
        limit: usize,
        deadline: Instant,
    ) -> Answer {
        let mut answer = Answer::default();
        let exchange = async {
            let mut request = Request::builder().method(method).uri(url.parse::<Uri>()?);
            for (name, value) in headers {
                request = request.header(*name, value.as_bytes());
            }
            let response = self.0.request(request.body(Full::new(body.into()))?).await;
            answer.never_connected = response.as_ref().is_err_and(|error| error.is_connect());
            let mut response = response?;
            let retry_after = response.headers().get(RETRY_AFTER);
            answer.retry_after = retry_after.and_then(|value| Some(value.to_str().ok()?.into()));
            answer.status = Some(response.status().as_u16());
            while answer.body.len() < limit
                && let Some(frame) = response.frame().await
            {
                let bytes = frame?.into_data().unwrap_or_default();
                answer.body.extend(bytes.iter().take(limit - answer.body.len()));
            }
            Ok::<(), Failure>(())
        };
        answer.error = match timeout_at(deadline, exchange).await {
            Ok(ended) => ended.err().map(|error| root_cause(&*error)),
            Err(_) => Answer::timed_out().error,
        };
        answer
    }
}

/// The outer layers only say "client error".
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().unwrap_or(error).to_string()
}
