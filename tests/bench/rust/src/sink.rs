//! The receiving end of a benchmark that sends.

use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use crate::stores::one_thread;

/// Answers 200 at once, and reports when each request came.
pub struct Sink {
    pub url: String,
    pub arrivals: Receiver<Instant>,
}

impl Sink {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let (arrived, arrivals) = mpsc::channel();
        let take = move |_: axum::body::Bytes| async move { arrived.send(Instant::now()).unwrap() };
        listener.set_nonblocking(true).unwrap();
        thread::spawn(move || {
            one_thread().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                axum::serve(listener, axum::Router::new().fallback(take)).await.unwrap();
            });
        });
        Self { url, arrivals }
    }
}
