//! The options for a relay with one route.

use fiscalhook::{Environment, Provider};

use super::settings::{self, Route, Settings};
use crate::failure::Result;
use crate::input::{self, Header, Secret};
use crate::poster::parse_url;

#[derive(clap::Args)]
pub struct Flags {
    /// The platform
    #[arg(long, value_name = "P", ignore_case = true, value_parser = input::provider())]
    #[arg(required_unless_present = "config")]
    provider: Option<Provider>,
    /// production, homologation or any. Notes of the other environment are ignored
    #[arg(long, value_name = "E", required_unless_present = "config")]
    environment: Option<Environment>,
    /// Your app's URL
    #[arg(long, value_name = "URL", required_unless_present = "config")]
    forward: Option<String>,
    /// A SQLite file, which is created if missing, or a postgres:// or mysql:// URL
    #[arg(long, value_name = "S")]
    store: Option<String>,
    /// Where the provider posts, at any path: an address, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = settings::LISTEN)]
    listen: String,
    /// Where /health and /metrics are served, with no token
    #[arg(long, value_name = "ADDR", default_value = settings::METRICS)]
    metrics: String,
    #[command(flatten)]
    header: Header,
    #[command(flatten)]
    secret: Secret,
    /// Also forward events that arrive after a later state of their note
    #[arg(long)]
    include_stale: bool,
    /// Forward each settled state once, whatever its id. Only EmissorNFe and emitza need this
    #[arg(long)]
    once_per_state: bool,
    /// Keeps two applications on one store apart
    #[arg(long, value_name = "NAME", default_value = settings::NAMESPACE)]
    namespace: String,
    /// How many events are forwarded at once
    #[arg(long, value_name = "N", default_value_t = settings::CONCURRENCY)]
    concurrency: usize,
    /// How long your app has to answer
    #[arg(long, value_name = "SECONDS", default_value_t = settings::TIMEOUT)]
    timeout: u32,
    /// After this many failures an event is dead [default: 10]
    #[arg(long, value_name = "N")]
    max_attempts: Option<u32>,
}

impl Flags {
    pub fn settings(self) -> Result<Settings> {
        let required = "the parser requires it without --config";
        let (provider, header) = (self.provider.expect(required), self.header.header);
        let forward_secret = std::env::var("FISCALHOOK_FORWARD_SECRET").unwrap_or_default();
        let route = Route {
            path: None,
            provider,
            account: None,
            environment: self.environment.expect(required),
            secrets: settings::secrets(&self.secret.read()?, provider, header.as_deref())?,
            header,
            forward: parse_url(&self.forward.expect(required))?,
            forward_key: settings::forward_key(&forward_secret)
                .map_err(|it| it.at("FISCALHOOK_FORWARD_SECRET"))?,
            include_stale: self.include_stale,
        };
        bridge::check_concurrency(self.concurrency)?;
        Ok(Settings {
            store: settings::store(self.store)?,
            listen: self.listen,
            metrics: self.metrics,
            namespace: self.namespace,
            concurrency: self.concurrency,
            timeout: settings::timeout(self.timeout)?,
            max_attempts: self.max_attempts,
            once_per_state: self.once_per_state,
            routes: vec![route],
        })
    }
}
