//! What `serve` and `listen` share: a port, a clean stop, and bodies read within limits.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use crate::failure::{Failure, Outcome, Result};
use crate::output;

/// For a body to arrive, and for requests in progress to end after a signal.
const PATIENCE: Duration = Duration::from_secs(15);

pub fn block_on(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::new)?;
    let outcome = runtime.block_on(command);
    // A stuck name lookup must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// Takes `HOST:PORT`, or a port alone for loopback.
pub async fn bind(address: &str) -> Result<TcpListener> {
    let address = address.trim();
    let bound = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => TcpListener::bind(("127.0.0.1", port)).await,
        Err(_) => TcpListener::bind(address).await,
    };
    bound.map_err(|error| Failure::usage(format!("cannot listen on {address}: {error}")))
}

/// Serves until SIGTERM, SIGINT or `quit`, and lets the requests in progress end.
pub async fn run(
    listener: TcpListener,
    router: Router,
    quit: impl Future<Output = ()>,
) -> Result<()> {
    let [terminate, interrupt] = [SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    let (mut terminate, mut interrupt) =
        (terminate.map_err(Failure::new)?, interrupt.map_err(Failure::new)?);
    output::note(&format!("listening on http://{}", listener.local_addr().map_err(Failure::new)?));

    let (stop, stopped) = oneshot::channel::<()>();
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let serving =
        axum::serve(listener, router).with_graceful_shutdown(async { drop(stopped.await) });
    let stopping = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {}, () = quit => {} }
        drop(stop);
        sleep(PATIENCE).await;
    };
    tokio::select! { served = serving => served.map_err(Failure::new), () = stopping => Ok(()) }
}

/// A request's body, or the status that refuses it.
pub async fn body(request: Request, limit: usize) -> std::result::Result<Bytes, StatusCode> {
    let declared =
        request.headers().get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    if declared.is_some_and(|length: u64| length > limit as u64) {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    let read = timeout(PATIENCE, axum::body::to_bytes(request.into_body(), limit)).await;
    // The only other way to fail is that the client has gone, and then nobody reads the status.
    read.map_err(|_| StatusCode::REQUEST_TIMEOUT)?.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)
}
