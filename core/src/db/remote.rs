//! Blocking calls to a server, made with asynchronous clients.
//!
//! The blocking PostgreSQL client has no deadline for a query, so the asynchronous clients run on a
//! small runtime. It has no thread of its own: the callers drive it while they wait. So whatever a
//! call must do, such as cancelling its query, it does before it returns.

use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use tokio::runtime::{self, Handle, Runtime};

use super::process::PerProcess;
use super::unavailable;
use crate::{Error, Result};

/// A NAT or a firewall can forget a connection and tell neither end. One that gives no sign of life
/// for this long is replaced, which leaves a call most of its time for the new one.
pub(super) const MAX_SILENCE: Duration = Duration::from_secs(1);

/// How often a call is repeated after a [`Fault::Passing`].
pub(super) const RETRIES: u32 = 2;

/// Why a call failed.
pub(crate) enum Fault {
    /// A connection that died while idle, or a lost race: worth another try on a new connection.
    Passing(Error),
    Final(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Fault {
    pub(super) fn into_error(self) -> Error {
        let (Self::Passing(error) | Self::Final(error)) = self;
        error
    }
}

/// A runtime and the connections `C` that live on it. Each process gets its own.
#[derive(Default)]
pub(super) struct Remote<C>(PerProcess<Local<C>>);

struct Local<C> {
    connections: C,
    runtime: Option<Runtime>,
}

impl<C: Default + Sync> Remote<C> {
    pub fn block_on<T: Send>(&self, call: impl AsyncFnOnce(&C) -> Result<T> + Send) -> Result<T> {
        let local = self.0.get(Local::new)?;
        let Local { connections, runtime } = &*local;
        let runtime = runtime.as_ref().expect("the runtime stays until drop");
        let block = || runtime.block_on(call(connections));
        if Handle::try_current().is_err() {
            return block();
        }
        // Tokio panics when a thread that runs one runtime blocks on another.
        thread::scope(|scope| scope.spawn(block).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<C: Default> Local<C> {
    fn new() -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self { connections: C::default(), runtime: Some(runtime.map_err(unavailable)?) })
    }
}

impl<C> Drop for Local<C> {
    fn drop(&mut self) {
        // A plain drop would wait for a stuck name lookup, and panics in asynchronous code.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
