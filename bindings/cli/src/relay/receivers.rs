//! Makes one receiver for each provider. Its accounts are that provider's routes.

use std::collections::HashMap;
use std::sync::Arc;

use fiscalhook::{Event, HandlerError, Provider, Receiver};

use super::forward::Forwarder;
use super::monitor::Monitor;
use super::settings::{Route, Settings};
use crate::failure::Result;

pub type Receivers = HashMap<Provider, Arc<Receiver>>;

/// One provider's routes, by account.
struct Routes(HashMap<String, Route>);

pub fn build(settings: &Settings, monitor: &Arc<Monitor>) -> Result<Receivers> {
    let forwarder = Arc::new(Forwarder::new(settings));
    let mut receivers = Receivers::new();
    for first in &settings.routes {
        if receivers.contains_key(&first.provider) {
            continue;
        }
        let routes = Arc::new(Routes::of(settings, first.provider));
        let mut receiver = receiver(settings, first, &routes)?;
        let (forwarder, monitor) = (Arc::clone(&forwarder), Arc::clone(monitor));
        let forward = move |event: &Event| {
            forwarder.forward(routes.get(event.account().unwrap_or_default())?, event)
        };
        receiver.on_including_stale("*", forward)?.observe(move |seen| monitor.count(seen));
        receivers.insert(first.provider, Arc::new(receiver));
    }
    Ok(receivers)
}

fn receiver(settings: &Settings, first: &Route, routes: &Arc<Routes>) -> Result<Receiver> {
    let mut builder = Receiver::builder(first.provider, &settings.store, first.environment)
        .deferred(true)
        .options(settings.store_options());
    if let Some(header) = &first.header {
        builder = builder.header(header);
    }
    if settings.once_per_state {
        builder = builder.once_per_state(true);
    }
    if first.account.is_none() {
        return Ok(builder.secrets(&first.secrets)?);
    }
    let (for_environment, for_secrets) = (Arc::clone(routes), Arc::clone(routes));
    Ok(builder
        .environment_by_account(move |account| Ok(for_environment.get(account)?.environment))
        .secrets_by_account(move |account| Ok(for_secrets.get(account)?.secrets.clone()))?)
}

impl Routes {
    fn of(settings: &Settings, provider: Provider) -> Self {
        let own = settings.routes.iter().filter(|route| route.provider == provider);
        Self(own.map(|it| (it.account.clone().unwrap_or_default(), it.clone())).collect())
    }

    /// An event may have been stored under an earlier file, or by another relay.
    fn get(&self, account: &str) -> std::result::Result<&Route, HandlerError> {
        self.0.get(account).ok_or_else(|| "this relay has no route for the event's account".into())
    }
}
