//! Asks the server, on a second socket, to cancel a connection's query.
//!
//! tokio-postgres closes that socket as soon as it has written the request, and PgBouncer then drops
//! the request. So the library writes it into memory, and it is sent from here. It goes unencrypted,
//! as with libpq before version 17: its key is good only for a connection that is being closed.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio_postgres::Client;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use crate::db::socket::Endpoint;

pub(super) struct Canceller {
    server: Endpoint,
    /// Four 32-bit numbers: the length, the request's code, the process id and the key.
    request: Vec<u8>,
}

impl Canceller {
    pub async fn new(client: &Client, server: Endpoint) -> Result<Self, tokio_postgres::Error> {
        let mut request = Vec::new();
        client.cancel_token().cancel_query_raw(Recorder(&mut request), SkipTls).await?;
        Ok(Self { server, request })
    }

    /// Whether the connection was given this process id. A pooler makes up one of its own.
    pub fn is_for(&self, process_id: i32) -> bool {
        self.request.get(8..12) == Some(&process_id.to_be_bytes())
    }

    /// Returns when the server has acted on the request, or cannot be reached.
    pub async fn cancel(&self) {
        if let Ok((mut socket, _)) = self.server.open(|_| Ok(())).await
            && socket.write_all(&self.request).await.is_ok()
        {
            // The only answer is the end of the stream.
            let _ = socket.read_u8().await;
        }
    }
}

/// Stands in for a server: agrees to TLS, and keeps what is written after that.
struct Recorder<'a>(&'a mut Vec<u8>);

struct SkipTls;

impl<'a> TlsConnect<Recorder<'a>> for SkipTls {
    type Stream = Recorder<'a>;
    type Error = Infallible;
    type Future = Ready<Result<Recorder<'a>, Infallible>>;

    fn connect(self, recorder: Recorder<'a>) -> Self::Future {
        recorder.0.clear();
        ready(Ok(recorder))
    }
}

impl TlsStream for Recorder<'_> {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for Recorder<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        buffer.put_slice(b"S");
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Recorder<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.extend(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
