use std::path::PathBuf;

use serde_json::json;

use crate::failure::{Outcome, exit};
use crate::input::{self, Clock, Secret};
use crate::output::{self, Format};

/// Print the signature header's value for a body
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  printf '{\"id\":\"1\",\"event\":\"webhook.test\"}' | fiscalhook sign -"
)]
pub struct Sign {
    /// The body, signed byte for byte; - is standard input
    file: PathBuf,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

impl Sign {
    pub fn run(self) -> Outcome {
        let secret = self.secret.for_signing()?;
        let signature = fiscalhook::sign_at(&secret, input::read(&self.file)?, self.clock.now())?;
        if self.format.json {
            output::json(json!({"signature": signature}))
        } else {
            output::line(signature)
        }?;
        exit(true)
    }
}
