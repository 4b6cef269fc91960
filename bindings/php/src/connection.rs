//! The internal `Fiscalhook\Connection`, which fails a response whose status has already gone out.
//!
//! PHP has no call for that, and does not expose the request's socket. So the socket is looked for
//! among the process's descriptors, and reset. Under FPM the web server then answers 502, or cuts
//! its own reply short.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use ext_php_rs::types::Zval;
use fiscalhook::Result;
use socket2::{SockAddr, SockRef};

use crate::zend::{Call, Class, Entry, Function, Type, handler};

#[derive(Clone)]
pub struct Connection;

impl Class for Connection {
    const NAME: &str = "Fiscalhook\\Connection";
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new_static("reset", handler!(reset))
            .required(&["clientPort"])
            .returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn reset(call: &Call) -> Result<Zval> {
    let [client_port] = call.arguments();
    // The request has failed already, and an exception here would only hide why.
    let _ = reset_accepted(client_port.long());
    Ok(Zval::null())
}

/// Resets the connections that this process accepted: all, or only that from `client_port`.
fn reset_accepted(client_port: Option<i64>) -> io::Result<()> {
    let descriptors: Vec<RawFd> = fs::read_dir("/dev/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    let (connected, listening): (Vec<_>, Vec<_>) =
        descriptors.into_iter().filter_map(OpenSocket::at).partition(|open| open.peer.is_some());
    for open in connected {
        let is_accepted = listening.iter().any(|listener| open.came_from(listener));
        if is_accepted && (client_port.is_none() || client_port == open.peer_port()) {
            open.reset()?;
        }
    }
    Ok(())
}

struct OpenSocket {
    descriptor: BorrowedFd<'static>,
    local: SockAddr,
    peer: Option<SockAddr>,
}

impl OpenSocket {
    fn at(descriptor: RawFd) -> Option<Self> {
        // SAFETY: a descriptor that has been closed since it was listed only gives an error below.
        let descriptor = unsafe { BorrowedFd::borrow_raw(descriptor) };
        let socket = SockRef::from(&descriptor);
        Some(Self { descriptor, local: socket.local_addr().ok()?, peer: socket.peer_addr().ok() })
    }

    /// A listener's address may be a wildcard, so only its port or its path is compared.
    fn came_from(&self, listener: &Self) -> bool {
        match (self.local.as_pathname(), port(&self.local)) {
            (Some(path), _) => listener.local.as_pathname() == Some(path),
            (_, Some(own)) => port(&listener.local) == Some(own),
            _ => false,
        }
    }

    fn peer_port(&self) -> Option<i64> {
        port(self.peer.as_ref()?).map(i64::from)
    }

    /// Closes with no lingering, which sends a reset: an orderly close would end the reply.
    fn reset(&self) -> io::Result<()> {
        SockRef::from(&self.descriptor).set_linger(Some(Duration::ZERO))?;
        let null = File::options().read(true).write(true).open("/dev/null")?;
        // SAFETY: the descriptor stays open, on another file, for PHP to write to and close.
        unsafe { libc::dup2(null.as_raw_fd(), self.descriptor.as_raw_fd()) };
        Ok(())
    }
}

fn port(address: &SockAddr) -> Option<u16> {
    address.as_socket().map(|address| address.port())
}
