//! What all of the command's servers share: a port, limits on each client, and a clean stop.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::body::{Bytes, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use crate::failure::{Failure, Outcome, Result, exit};
use crate::{output, stop_signal};

/// Half of the usual limit of 1,024 open files. The rest is for the store and outgoing requests.
const MAX_CONNECTIONS: u32 = 512;

/// For a request's headers to arrive, which also limits how long a connection stays idle.
const HEADER_TIME: Duration = Duration::from_secs(5);
const MAX_HEADER_BYTES: usize = 64 << 10;

/// For a body to arrive, and for a request in progress to end once its connection must close.
const PATIENCE: Duration = Duration::from_secs(15);

/// Bodies over this size take turns, so that strangers cannot fill the memory with them.
const SMALL_BODY: u64 = 64 << 10;
static LARGE_BODIES: Semaphore = Semaphore::const_new(16);

pub fn block_on(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::new)?;
    let outcome = runtime.block_on(command);
    // A stuck name lookup must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// Takes `HOST:PORT`, or a port alone for loopback.
pub fn resolve(address: &str) -> Result<Vec<SocketAddr>> {
    let found = match address.trim().trim_start_matches(':').parse::<u16>() {
        Ok(port) => ("127.0.0.1", port).to_socket_addrs(),
        Err(_) => address.trim().to_socket_addrs(),
    };
    found.map(Vec::from_iter).map_err(|error| cannot_listen(address, &error))
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(&resolve(address)?[..]).await.map_err(|error| cannot_listen(address, &error))
}

fn cannot_listen(address: &str, error: &io::Error) -> Failure {
    Failure::usage(format!("cannot listen on {}: {error}", address.trim()))
}

/// Serves until [`stop_signal`] or `quit`, and lets the requests in progress end.
pub async fn run(
    listener: TcpListener,
    router: Router,
    quit: impl Future<Output = ()>,
) -> Result<()> {
    let signalled = stop_signal()?;
    output::note(&format!("listening on http://{}", listener.local_addr().map_err(Failure::new)?));
    serve(listener, router, async {
        tokio::select! { () = signalled => {}, () = quit => {} }
    })
    .await;
    Ok(())
}

/// [`run`] beside a thread that works off what the server accepts, until its flag is set. If that
/// thread ends, so does the server, since accepted events would only pile up.
pub async fn run_with_worker(
    listener: TcpListener,
    router: Router,
    quit: impl Future<Output = ()>,
    work: impl FnOnce(&AtomicBool) -> Result<()> + Send + 'static,
) -> Outcome {
    let (stop, (running, ended)) = (Arc::new(AtomicBool::new(false)), oneshot::channel::<()>());
    let stopping = Arc::clone(&stop);
    let worker = tokio::task::spawn_blocking(move || {
        let _running = running;
        work(&stopping)
    });
    let quit = async {
        tokio::select! { _ = ended => {}, () = quit => {} }
    };
    let served = run(listener, router, quit).await;
    stop.store(true, Relaxed);
    worker.await.map_err(Failure::new)??;
    served.and(exit(true))
}

/// Ends at the system's first request to stop after this call.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    stop_signal::listen().map_err(Failure::new)
}

/// Serves until `stop`, and lets the requests in progress end.
pub async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    tokio::select! { () = accept(listener, router, &places) => {}, () = stop => {} }
    drop(places.acquire_many(MAX_CONNECTIONS).await);
}

async fn accept(mut listener: TcpListener, router: Router, places: &Arc<Semaphore>) {
    // Oldest first. Dropping one asks its connection to close.
    let mut open = VecDeque::<oneshot::Sender<()>>::new();
    loop {
        let (socket, _) = Listener::accept(&mut listener).await;
        open.retain(|connection| !connection.is_closed());
        // When all places are taken the oldest give way, so silent clients keep nobody out.
        let place = loop {
            if places.available_permits() == 0 {
                open.pop_front();
            }
            let wait = timeout(Duration::from_millis(1), Arc::clone(places).acquire_owned());
            if let Ok(Ok(place)) = wait.await {
                break place;
            }
        };
        let (keep_open, must_close) = oneshot::channel();
        open.push_back(keep_open);
        tokio::spawn(answer(socket, router.clone(), must_close, place));
    }
}

async fn answer(
    socket: TcpStream,
    router: Router,
    must_close: oneshot::Receiver<()>,
    _place: OwnedSemaphorePermit,
) {
    let _ = socket.set_nodelay(true);
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIME)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(socket), TowerToHyperService::new(router))
    );
    // A connection's error is its client's, and is not worth a line that strangers could flood.
    tokio::select! { biased; _ = &mut connection => return, _ = must_close => {} }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(PATIENCE, connection).await;
}

/// A request's body, or the status that refuses it.
pub async fn body(request: Request, limit: usize) -> std::result::Result<Bytes, StatusCode> {
    let size = request.body().size_hint();
    if size.lower() > limit as u64 {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    let read = async {
        let is_small = size.exact().is_some_and(|size| size <= SMALL_BODY);
        let _turn = if is_small { None } else { Some(LARGE_BODIES.acquire().await) };
        axum::body::to_bytes(request.into_body(), limit).await
    };
    let read = timeout(PATIENCE, read).await.map_err(|_| StatusCode::REQUEST_TIMEOUT)?;
    // The only other way to fail is that the client has gone, and then nobody reads the status.
    read.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)
}
