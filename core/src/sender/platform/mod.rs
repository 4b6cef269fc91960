//! Endpoints, publishing, history and dispatch, over one durable outbox.

mod address;
mod builder;
mod courier;
mod dispatch;
mod endpoint;
mod envelope;
mod error;
mod history;
mod publish;
mod queue;
mod settings;
mod vault;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use self::builder::SenderBuilder;
pub use self::endpoint::Endpoint;
use self::error::Result;
pub use self::error::SenderError;
pub use self::history::{Delivery, DeliveryStatus, Page};
pub use self::publish::Published;
pub use self::settings::EndpointSettings;
use crate::db::script::{Database, Row, Schemas, Statement};
use crate::db::{self, Batcher, Schema};
use crate::{Provider, Timestamp, key};

static SCHEMAS: Schemas = Schemas {
    sqlite: Schema {
        name: "outbox",
        migrations: &[include_str!("sqlite-1.sql")],
        oldest_reader: 1,
    },
    #[cfg(feature = "postgres")]
    postgres: Schema {
        name: "outbox",
        migrations: &[include_str!("postgres-1.sql")],
        oldest_reader: 1,
    },
};

/// For the calls whose work grows with an endpoint's history.
const LONG_CALL: Duration = Duration::from_secs(60);

type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One provider's webhook platform. Clones share their connections.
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
    database: Database,
    publishing: Batcher<publish::Publication, publish::FanOut>,
    courier: courier::Courier,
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

    /// Checks that the store answers.
    pub fn ping(&self) -> Result<()> {
        Ok(self.run([Statement::new("SELECT 1 FROM fiscalhook_endpoints LIMIT 1")]).map(drop)?)
    }

    /// Starts a statement whose `?1` and `?2` are the provider and the account.
    fn of_account(&self, sql: &'static str, account: &str) -> Result<Statement> {
        let account = key::name("it", account).map_err(|error| error::invalid("account", error))?;
        Ok(Statement::new(sql).text(self.0.provider.as_str()).text(account))
    }

    /// The same, with the endpoint's id as `?3`.
    fn of_endpoint(&self, sql: &'static str, account: &str, id: &str) -> Result<Statement> {
        // Ids are lower-case ASCII, and PostgreSQL would take a NUL for an error of its own.
        let id: String = id.trim().to_ascii_lowercase().escape_default().collect();
        Ok(self.of_account(sql, account)?.text(id.as_str()))
    }

    /// Runs a transaction, and returns the rows of its last statement.
    fn run<const N: usize>(&self, script: [Statement; N]) -> crate::Result<Vec<Row>> {
        Ok(self.0.database.run(&script.each_ref(), db::deadline())?.pop().unwrap_or_default())
    }

    fn run_long(&self, script: &[&Statement]) -> crate::Result<Vec<Vec<Row>>> {
        self.0.database.run(script, Instant::now() + LONG_CALL)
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

fn only(mut rows: Vec<Row>) -> Result<Row> {
    rows.pop().ok_or(SenderError::NotFound)
}

fn time(milliseconds: i64) -> crate::Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(db::unavailable)
}
