//! Has the provider resend the events that it gave up on.

mod api;
mod backoff;
mod credential;
mod history;
mod plan;
mod report;
mod resend;
mod since;

use bridge::ApiLanguage;
use fiscalhook::Timestamp;
use serde::Deserialize;

use self::api::Api;
use self::history::History;
use self::plan::Plan;
use self::report::Report;
use crate::failure::{Failure, Outcome};
use crate::input::Platform;
use crate::output::{self, Format};

const EXAMPLES: &str = "Environment:
  FISCALHOOK_API_AUTHORIZATION  The Authorization header in full, such as \"Bearer <token>\"

Examples:
  fiscalhook recover --provider emissornfe --api https://example.com/api/v2 --webhook ID --dry-run
  fiscalhook recover --provider emissornfe --api http://127.0.0.1:8787 --webhook ID --since 3d";

/// After an outage, have EmissorNFe resend each event that it gave up on
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Recover {
    #[command(flatten)]
    platform: Platform,
    /// The API's base URL, up to /webhooks. It must be https, unless it is on loopback
    #[arg(long, value_name = "URL")]
    api: String,
    /// The webhook's id, as GET /webhooks lists it
    #[arg(long, value_name = "ID")]
    webhook: String,
    /// Leave out older deliveries: 3d, 2026-10-04, or a time, which is UTC if it has no offset
    #[arg(long, value_name = "TIME", value_parser = since::parse)]
    since: Option<Timestamp>,
    /// List what is lost, and resend nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Deserialize)]
struct Webhook {
    #[serde(rename = "ativo")]
    active: Option<bool>,
}

impl Recover {
    pub async fn run(self) -> Outcome {
        let provider = self.platform.provider;
        if !matches!(bridge::api_language(provider), Ok(ApiLanguage::Portuguese)) {
            return Err(Failure::usage(format!(
                "recover cannot read a delivery history at {provider}: fetch each open note from \
                 its API, and pass the answer to your receiver's `reconcile`"
            )));
        }
        let api = Api::new(&self.api, &self.webhook)?;

        let webhook: Webhook = api.get("").await.map_err(Failure::new)?;
        let paused = webhook.active == Some(false);
        if paused {
            output::note(
                "the webhook is paused: nothing arrives until you set its `ativo` to true",
            );
        }

        // Each resend adds a delivery and so moves every page, which is why all are read first.
        let mut history = History::default();
        let complete = history.read(&api).await.map_err(Failure::new)?;
        if !complete {
            output::note("the history kept changing, so an event may be missed: run this again");
        }
        let Plan { mut events, older } = Plan::new(provider, &history, self.since);
        let lost = events.iter().filter(|event| event.is_lost()).count();
        output::note(&format!("deliveries read: {}, events lost: {lost}", history.len()));
        if let Some(since) = self.since.filter(|_| older > 0) {
            output::note(&format!("lost before {since:.0}, and left out by --since: {older}"));
        }

        if !self.dry_run {
            resend::all(&api, &mut history, &mut events).await;
        }
        Report { events, dry_run: self.dry_run, paused, complete }.print(&api, self.format)
    }
}
