//! Endpoints, publishing, history and dispatch, over one durable outbox.

mod address;
mod attempt;
mod builder;
mod dispatch;
mod endpoint;
mod envelope;
mod error;
mod history;
mod model;
mod outbox;
mod publish;
mod query;
mod settings;
mod sweep;
mod transport;
mod vault;

use std::fmt;
use std::sync::Arc;

pub use self::builder::SenderBuilder;
pub use self::error::SenderError;
use self::error::{Result, invalid};
pub use self::model::{Delivery, DeliveryStatus, Endpoint, Page};
use self::outbox::Owner;
pub use self::publish::Published;
pub use self::settings::EndpointSettings;
use crate::providers::Platform;
use crate::{Provider, Timestamp, key};

type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One provider's webhook platform. All of a process's senders on one store share its
/// connections.
///
/// Every method blocks, so in asynchronous code call it from `spawn_blocking`. An account sees only
/// its own endpoints and deliveries.
///
/// ```
/// use fiscalhook::Provider;
/// use fiscalhook::sender::{EndpointSettings, Sender};
///
/// let sender = Sender::builder(Provider::Emitza, ":memory:").allow_loopback().open()?;
/// let settings = EndpointSettings::default().url("http://127.0.0.1:8000/hooks");
/// let (endpoint, secret) = sender.create_endpoint("shop-1", settings)?;
/// assert!(endpoint.active && secret.starts_with("whsec_"));
///
/// let event = r#"{"event": "nfe.authorized", "data": {"externalId": "order-1"}}"#;
/// assert_eq!(sender.publish("shop-1", event)?.deliveries, 1);
/// # Ok::<(), fiscalhook::sender::SenderError>(())
/// ```
#[derive(Clone)]
pub struct Sender(Arc<Inner>);

struct Inner {
    provider: Provider,
    platform: &'static Platform,
    outbox: Arc<outbox::Handle>,
    transport: transport::Transport,
    vault: vault::Vault,
    clock: Clock,
    time_scale: f64,
    dispatchers: dispatch::Dispatchers,
}

impl Sender {
    /// Starts a sender on a SQLite file, a `postgres://` URL, or `:memory:` for a test.
    pub fn builder(provider: Provider, store: &str) -> SenderBuilder {
        SenderBuilder::new(provider, store)
    }

    /// The provider whose envelope, headers, limits and schedule this sender has.
    pub fn provider(&self) -> Provider {
        self.0.provider
    }

    /// Checks that the store answers, and is open for writing.
    pub fn ping(&self) -> Result<()> {
        Ok(self.0.outbox.ping()?)
    }

    /// Checks an account's name.
    fn owner<'a>(&self, account: &'a str) -> Result<Owner<'a>> {
        let account = key::name("it", account).map_err(|error| invalid("account", error))?;
        self.check_storable("account", account)?;
        Ok(Owner { provider: self.0.provider, account })
    }

    fn check_storable(&self, field: &'static str, text: &str) -> Result<()> {
        if !self.0.outbox.can_store(text)? {
            return Err(invalid(field, "it has a character that the database's encoding lacks"));
        }
        Ok(())
    }

    fn now(&self) -> Timestamp {
        (self.0.clock)()
    }
}

/// Leaves out the store's location and the master key.
impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("provider", &self.0.provider).finish_non_exhaustive()
    }
}
