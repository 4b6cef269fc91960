//! A sender's settings.

use std::net::IpAddr;
use std::sync::Arc;
use std::{fmt, io};

use zeroize::Zeroizing;

use super::address::Policy;
use super::transport::Transport;
use super::vault::Vault;
use super::{Clock, Inner, Result, Sender, outbox};
use crate::{Error, Provider, Timestamp};

/// The options of [`Sender::builder`].
#[must_use]
pub struct SenderBuilder {
    provider: Provider,
    store: Zeroizing<String>,
    master_key: Option<Zeroizing<String>>,
    policy: Policy,
    clock: Clock,
    time_scale: f64,
}

impl SenderBuilder {
    pub(super) fn new(provider: Provider, store: &str) -> Self {
        Self {
            provider,
            store: store.to_owned().into(),
            master_key: None,
            policy: Policy::default(),
            clock: Arc::new(Timestamp::now),
            time_scale: 1.0,
        }
    }

    /// Encrypts the endpoints' secrets in the store, those already there included. The key is 64
    /// hex digits, as from `openssl rand -hex 32`.
    pub fn master_key(mut self, key: &str) -> Self {
        self.master_key = Some(key.to_owned().into());
        self
    }

    /// **For development only:** lets endpoints be on this machine's loopback, over `http` too.
    /// Every other private address stays refused.
    pub fn allow_loopback(mut self) -> Self {
        self.policy.allow_loopback = true;
        self
    }

    /// Divides the waits between attempts, so that a day of retries plays in seconds.
    pub fn time_scale(mut self, divisor: f64) -> Self {
        self.time_scale = divisor;
        self
    }

    /// Replaces the system's clock, for tests. The 10 s limit of an attempt stays in real time.
    pub fn clock(mut self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.clock = Arc::new(now);
        self
    }

    /// Replaces the system's name lookup. It may block, and its answers are checked like any other.
    pub fn resolver(
        mut self,
        resolve: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
    ) -> Self {
        self.policy.resolver = Arc::new(resolve);
        self
    }

    /// Connects, creates or upgrades the tables, and checks the master key against them.
    pub fn open(self) -> Result<Sender> {
        let Self { provider, store, master_key, policy, clock, time_scale } = self;
        if !(time_scale >= 1.0 && time_scale.is_finite()) {
            return Err(Error::config("the time scale must be a number, 1 or more").into());
        }
        let sender = Sender(Arc::new(Inner {
            provider,
            platform: provider.platform()?,
            vault: Vault::new(master_key.as_deref().map(String::as_str))?,
            outbox: outbox::open(&store)?,
            transport: Transport::new(policy)?,
            clock,
            time_scale,
            dispatchers: Default::default(),
        }));
        sender.0.vault.check_key(&**sender.0.outbox)?;
        sender.0.vault.encrypt_plain_secrets(&**sender.0.outbox)?;
        Ok(sender)
    }
}

impl fmt::Debug for SenderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SenderBuilder").field("provider", &self.provider).finish_non_exhaustive()
    }
}
