//! What the flags or the file say, once it is checked.

use std::time::Duration;

use bridge::StandardWebhooksKey;
use fiscalhook::{Environment, Provider, StoreOptions, Verifier};
use url::Url;

use crate::failure::{Failure, Result};
use crate::input::check_durable;

pub const LISTEN: &str = "127.0.0.1:8790";
pub const METRICS: &str = "127.0.0.1:8791";
pub const NAMESPACE: &str = "default";
pub const CONCURRENCY: usize = 16;
/// No provider is waiting, so the app gets longer than one would give it.
pub const TIMEOUT: u32 = 30;

pub struct Settings {
    pub store: String,
    pub listen: String,
    pub metrics: String,
    pub namespace: String,
    pub concurrency: usize,
    pub timeout: Duration,
    pub max_attempts: Option<u32>,
    /// If false, it is left to the provider.
    pub once_per_state: bool,
    pub routes: Vec<Route>,
}

/// Where one account's events of one provider come in, and where they go.
#[derive(Clone)]
pub struct Route {
    /// `None` stands for any path.
    pub path: Option<String>,
    pub provider: Provider,
    pub account: Option<String>,
    pub environment: Environment,
    pub header: Option<String>,
    pub secrets: Vec<String>,
    pub forward: Url,
    pub forward_key: StandardWebhooksKey,
    pub include_stale: bool,
}

impl Settings {
    /// The lease outlasts an attempt and its record. It is also how long a killed relay's events wait.
    pub fn store_options(&self) -> StoreOptions {
        let lease = self.timeout + self.timeout.max(Duration::from_secs(5));
        let options = StoreOptions::default().namespace(&self.namespace).lease(lease);
        self.max_attempts.into_iter().fold(options, StoreOptions::max_attempts)
    }
}

/// The store that is given, or else the variable's, which keeps a password out of sight.
pub fn store(given: Option<String>) -> Result<String> {
    let store = given.or_else(|| std::env::var("FISCALHOOK_STORE").ok());
    let store = store.ok_or_else(|| Failure::usage("name a store, or set FISCALHOOK_STORE"))?;
    check_durable(&store)?;
    fiscalhook::Inbox::new(&store)?;
    Ok(store)
}

pub fn timeout(seconds: u32) -> Result<Duration> {
    if !(1..=600).contains(&seconds) {
        return Err(Failure::usage("the timeout must be from 1 to 600 seconds"));
    }
    Ok(Duration::from_secs(seconds.into()))
}

/// One secret on each line, so that a rotation can have two.
pub fn secrets(text: &str, provider: Provider, header: Option<&str>) -> Result<Vec<String>> {
    match header {
        Some(header) => Verifier::with_header(provider, text.lines(), header),
        None => Verifier::new(provider, text.lines()),
    }?;
    Ok(text
        .lines()
        .map(bridge::trim_secret)
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect())
}

pub fn forward_key(secret: &str) -> Result<StandardWebhooksKey> {
    StandardWebhooksKey::new(secret).ok_or_else(|| {
        Failure::usage(
            "the secret for your app must be whsec_ and then a key in Base64. \
             Make one with: echo whsec_$(openssl rand -base64 32)",
        )
    })
}
