//! A store, seen through one namespace and one set of limits.

use std::fmt;
use std::sync::Arc;

use super::StoreOptions;
use super::handle::Handle;
use super::policy::{Decision, Limits, Operation, Request};
use crate::{Event, Result, db};

#[derive(Clone)]
pub(super) struct Ledger {
    pub store: Arc<Handle>,
    pub namespace: Arc<str>,
    pub limits: Limits,
}

impl Ledger {
    pub fn open(store: &str, options: StoreOptions) -> Result<Self> {
        Self::open_with(Handle::open, store, options)
    }

    pub fn open_with(
        open: fn(&str) -> Result<Arc<Handle>>,
        store: &str,
        options: StoreOptions,
    ) -> Result<Self> {
        let (namespace, limits) = options.checked()?;
        Ok(Self { store: open(store)?, namespace: namespace.into(), limits })
    }

    /// A request that holds no claim.
    pub fn request(&self, operation: Operation, event: &Event) -> Request {
        self.request_with(0, operation, event.clone())
    }

    pub fn request_with(&self, token: i64, operation: Operation, event: Event) -> Request {
        Request::new(operation, &self.namespace, self.limits, event, token)
    }

    pub fn apply(&self, request: Request) -> Result<Decision> {
        self.store.write(db::deadline(), |driver, deadline| driver.apply(request, deadline))
    }
}

/// Leaves out the store's location, which may hold a password.
impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("namespace", &self.namespace).finish_non_exhaustive()
    }
}
