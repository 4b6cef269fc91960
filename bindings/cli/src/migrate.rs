//! Upgrades a store ahead of a deploy.

use serde_json::json;

use crate::failure::{Outcome, exit};
use crate::output::{self, Format};

/// Create a receiver's store, or upgrade it ahead of a deploy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fiscalhook migrate --store hooks.db")]
pub struct Migrate {
    /// A SQLite file, or a postgres:// or redis:// URL
    #[arg(long, value_name = "S", env = "FISCALHOOK_STORE", hide_env_values = true)]
    store: String,
    #[command(flatten)]
    format: Format,
}

impl Migrate {
    pub fn run(self) -> Outcome {
        bridge::migrate(&self.store)?;
        if self.format.json {
            output::json(json!({"up_to_date": true}))?;
        } else {
            output::line("the store is up to date")?;
        }
        exit(true)
    }
}
