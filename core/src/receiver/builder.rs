//! A receiver's options, in Rust.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use super::engine::{Engine, Settings};
use super::{Environment, EnvironmentLookup, HandlerError, Receiver};
use crate::{Provider, Result, StoreOptions};

/// A [`Receiver`]'s options. Giving it the secrets builds the receiver.
#[derive(Clone)]
#[must_use]
pub struct ReceiverBuilder {
    pub(super) settings: Settings,
    find_environment: Option<EnvironmentLookup>,
}

impl ReceiverBuilder {
    /// With no environment, the host looks it up by account.
    pub(crate) fn new(provider: Provider, store: &str, environment: Option<Environment>) -> Self {
        Self { settings: Settings::new(provider, store, environment), find_environment: None }
    }

    /// As for [`Verifier::with_header`](crate::Verifier::with_header).
    pub fn header(mut self, name: impl Into<String>) -> Self {
        self.settings.header = Some(name.into());
        self
    }

    /// Whether a note reaches each settled state only once, so that another event of that state is
    /// a duplicate whatever its id. The default is `false` for EmissorNFe and emitza, and `true`
    /// for the others.
    pub fn once_per_state(mut self, once_per_state: bool) -> Self {
        self.settings.once_per_state = Some(once_per_state);
        self
    }

    /// Replaces the fixed environment with a function of the account. It needs
    /// [`secrets_by_account`](Self::secrets_by_account).
    pub fn environment_by_account(
        mut self,
        lookup: impl Fn(&str) -> Result<Environment, HandlerError> + Send + Sync + 'static,
    ) -> Self {
        self.settings.environment = None;
        self.find_environment = Some(Arc::new(lookup));
        self
    }

    /// Commits each event to the inbox and answers at once, leaving the handlers to
    /// [`Receiver::work`]. It needs a store with an inbox, which Redis has not.
    pub fn deferred(mut self, deferred: bool) -> Self {
        self.settings.deferred = deferred;
        self
    }

    /// Sets the namespace, lease, retention and attempts.
    pub fn options(mut self, options: StoreOptions) -> Self {
        self.settings.options = options;
        self
    }

    /// As [`Verifier::with_tolerance`](crate::Verifier::with_tolerance).
    pub fn tolerance(mut self, tolerance: Duration) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// As [`Verifier::with_max_body`](crate::Verifier::with_max_body).
    pub fn max_body(mut self, bytes: usize) -> Self {
        self.settings.max_body = bytes;
        self
    }

    /// Builds a receiver with one secret, or several during a rotation.
    pub fn secrets(self, secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Receiver> {
        let engine = Engine::new(self, Some(secrets))?;
        Ok(Receiver::new(engine, None, None))
    }

    /// Builds a receiver that serves many accounts. `lookup` gives an account's secrets, and none
    /// for an unknown account.
    pub fn secrets_by_account(
        self,
        lookup: impl Fn(&str) -> Result<Vec<String>, HandlerError> + Send + Sync + 'static,
    ) -> Result<Receiver> {
        let find_environment = self.find_environment.clone();
        let engine = Engine::new(self, None::<[&str; 0]>)?;
        Ok(Receiver::new(engine, Some(Box::new(lookup)), find_environment))
    }
}

// Released programs may rely on these. A builder only holds its lookup, and never calls it.
impl UnwindSafe for ReceiverBuilder {}
impl RefUnwindSafe for ReceiverBuilder {}

/// Leaves out the store's location, which may hold a password.
impl fmt::Debug for ReceiverBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReceiverBuilder")
            .field("provider", &self.settings.provider)
            .finish_non_exhaustive()
    }
}
