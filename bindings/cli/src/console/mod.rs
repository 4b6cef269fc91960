//! A small web site over an inbox, for support staff.

mod format;
mod indent;
mod language;
mod links;
mod origin;
mod pages;
mod routes;
mod sessions;
mod words;

use std::future::pending;

use bridge::Inspector;
use fiscalhook::{ErrorClass, StoreOptions};

use self::origin::PublicUrl;
use self::sessions::Sessions;
use crate::failure::{Failure, Outcome, exit};
use crate::{input, output, server};

const EXAMPLES: &str = "Environment:
  FISCALHOOK_TOKEN  What people sign in with. Without it, one is made up and printed

Examples:
  fiscalhook console --store hooks.db
  fiscalhook console --store postgres://db.example.com/app --public-url https://notas.example.com";

/// Serve web pages on which support staff look up notes, and replay events
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Console {
    /// A SQLite file that exists, or a postgres:// or mysql:// URL
    #[arg(long, value_name = "S", env = "FISCALHOOK_STORE", hide_env_values = true)]
    store: String,
    /// The receiver's namespace
    #[arg(long, value_name = "NAME", default_value = "default")]
    namespace: String,
    /// The address, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8789")]
    listen: String,
    /// The address that people open, if it has a host name, as behind a TLS proxy
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
}

struct App {
    inspector: Inspector,
    namespace: String,
    public_url: Option<PublicUrl>,
    sessions: Sessions,
}

impl Console {
    pub async fn run(self) -> Outcome {
        let Self { store, namespace, listen, public_url } = self;
        let options = StoreOptions::default().namespace(&namespace);
        let inspector = Inspector(bridge::existing_inbox(&store, options)?);
        match inspector.unfinished() {
            Err(error) if error.class() == ErrorClass::Config => return Err(error.into()),
            // A store that is down may come back.
            Err(error) => output::note(&error.to_string()),
            Ok(_) => {}
        }
        let listener = server::bind(&listen).await?;
        let port = listener.local_addr().map_err(Failure::new)?.port();
        let sessions = Sessions::new(input::token()?, port);
        let app = App { inspector, namespace, public_url, sessions };
        server::run(listener, routes::router(app), pending()).await.and(exit(true))
    }
}
