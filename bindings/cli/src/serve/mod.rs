//! The platform's HTTP API, as a thin layer over the core's sender.

mod dialect;
mod gate;
mod openapi;
mod parse;
mod problem;
mod request;
mod route;
mod routes;
mod startup;

use std::pin::pin;

use fiscalhook::sender::{Sender, SenderBuilder};

use self::dialect::Dialect;
use crate::failure::{Outcome, exit};
use crate::input::{Platform, check_durable, token};
use crate::{output, server};

const EXAMPLES: &str = "Environment:
  FISCALHOOK_TOKEN       The API's bearer token. Without it, one is made up and printed
  FISCALHOOK_MASTER_KEY  64 hex digits with which to encrypt the endpoints' secrets

Examples:
  fiscalhook serve --provider emissornfe --store sandbox.db --allow-loopback --time-scale 3600
  fiscalhook serve --provider emitza --store postgres://db.example.com/outbox --listen 0.0.0.0:8787";

/// Imitate EmissorNFe's or emitza's platform: its HTTP API, signing, retries and history
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    #[command(flatten)]
    platform: Platform,
    /// A SQLite file, which is created if missing, or a postgres:// URL
    #[arg(long, value_name = "S", env = "FISCALHOOK_STORE", hide_env_values = true)]
    store: String,
    /// The address, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    listen: String,
    /// For development: let endpoints be on loopback, over http too
    #[arg(long)]
    allow_loopback: bool,
    /// Divide the waits between attempts by N
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    time_scale: f64,
}

struct App {
    sender: Sender,
    dialect: Dialect,
    token: String,
}

impl Serve {
    pub async fn run(self) -> Outcome {
        output::start_log();
        let dialect = Dialect::of(self.platform.provider)?;
        check_durable(&self.store)?;
        // A bad address is reported now. The port stays closed while the database is waited for,
        // so that callers are refused rather than left hanging.
        drop(server::bind(&self.listen).await?);
        let mut signalled = pin!(server::stop_signal()?);
        let sender = tokio::select! {
            sender = startup::open(&self.store, || self.builder()) => sender?,
            () = &mut signalled => return exit(true),
        };
        let listener = server::bind(&self.listen).await?;
        let app = App { sender: sender.clone(), dialect, token: token()? };

        let dispatch = move |stop: &_| Ok(sender.dispatch(stop)?);
        server::run_with_worker(listener, routes::router(app), signalled, dispatch).await
    }

    fn builder(&self) -> SenderBuilder {
        let mut builder =
            Sender::builder(self.platform.provider, &self.store).time_scale(self.time_scale);
        if self.allow_loopback {
            builder = builder.allow_loopback();
        }
        // An empty key is refused, so that a lost one never means secrets in plain text.
        if let Some(key) = std::env::var_os("FISCALHOOK_MASTER_KEY") {
            builder = builder.master_key(&key.to_string_lossy());
        }
        builder
    }
}
