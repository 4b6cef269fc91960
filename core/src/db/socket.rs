//! Opens sockets, to whichever of a server's addresses answers.

use std::io;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

/// How long an address has to itself before the next one is tried too. Four fit in a call's 3 s.
const HEAD_START: Duration = Duration::from_millis(750);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

pub(super) type Socket = Box<dyn Duplex>;

#[derive(Clone)]
pub(super) enum Endpoint {
    Tcp(String, u16),
    Unix(String),
}

impl Endpoint {
    /// Also gives the very address that answered. `tune` sets a TCP socket's options.
    pub async fn open(
        &self,
        tune: impl Fn(SockRef<'_>) -> io::Result<()>,
    ) -> io::Result<(Socket, Self)> {
        match self {
            Self::Tcp(host, port) => {
                let attempts = lookup_host((&**host, *port)).await?.map(TcpStream::connect);
                let stream = first_success(attempts).await.map_err(|errors| {
                    errors.into_iter().next_back().unwrap_or(io::ErrorKind::NotFound.into())
                })?;
                stream.set_nodelay(true)?;
                tune(SockRef::from(&stream))?;
                let peer = Self::Tcp(stream.peer_addr()?.ip().to_string(), *port);
                Ok((Box::new(stream), peer))
            }
            #[cfg(unix)]
            Self::Unix(path) => {
                Ok((Box::new(tokio::net::UnixStream::connect(path).await?), self.clone()))
            }
            #[cfg(not(unix))]
            Self::Unix(_) => Err(io::Error::other("Unix sockets cannot be used on this system")),
        }
    }
}

/// Starts the attempts in order, each when one has failed or the last has had its head start. A
/// silent address thus costs little, and a slow one can still win.
pub(super) async fn first_success<T, E>(
    mut attempts: impl Iterator<Item = impl Future<Output = Result<T, E>>>,
) -> Result<T, Vec<E>> {
    let (mut running, mut errors) = (FuturesUnordered::new(), Vec::new());
    loop {
        running.extend(attempts.next());
        match timeout(HEAD_START, running.next()).await {
            Ok(Some(Ok(success))) => return Ok(success),
            Ok(Some(Err(error))) => errors.push(error),
            Ok(None) => return Err(errors),
            Err(_) => {}
        }
    }
}
