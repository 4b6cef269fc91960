//! A deferred receiver whose handler is a POST to an app in any language.

mod file;
mod flags;
mod forward;
mod intake;
mod monitor;
mod receivers;
mod settings;

use std::future::pending;
use std::path::PathBuf;
use std::sync::Arc;

use fiscalhook::WorkOptions;

use self::flags::Flags;
use self::monitor::Monitor;
use crate::failure::{Failure, Outcome};
use crate::{output, server};

const EXAMPLES: &str = "Environment:
  FISCALHOOK_SECRET          The provider's secret or token
  FISCALHOOK_FORWARD_SECRET  What your app checks. Make one with: echo whsec_$(openssl rand -base64 32)
  FISCALHOOK_STORE           The store, unless it is given

Examples:
  fiscalhook relay --provider focusnfe --environment production --store relay.db --forward http://erp/nfe
  fiscalhook relay --config relay.toml";

/// Verify and store each event, then forward it to your app in order, with retries
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Relay {
    /// A TOML file with any number of routes, in place of the other options
    #[arg(long, value_name = "FILE", exclusive = true)]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Relay {
    pub async fn run(self) -> Outcome {
        output::start_log();
        let settings = match &self.config {
            Some(path) => file::read(path),
            None => self.flags.settings(),
        }?;
        let monitor = Arc::new(Monitor::new(&settings)?);
        let receivers = receivers::build(&settings, &monitor)?;

        let public = server::bind(&settings.listen).await?;
        let private = server::bind(&settings.metrics).await.map_err(|it| it.at("metrics"))?;
        let address = private.local_addr().map_err(Failure::new)?;
        output::note(&format!("/health and /metrics are on http://{address}"));
        tokio::spawn(server::serve(private, monitor.router(receivers.clone()), pending()));

        let intake = intake::router(&settings.routes, &receivers);
        server::run_with_worker(public, intake, pending(), move |stop| {
            let options = WorkOptions::default().concurrency(settings.concurrency).stop(stop);
            fiscalhook::work(&Vec::from_iter(receivers.values().map(Arc::as_ref)), options)?;
            Ok(())
        })
        .await
    }
}
