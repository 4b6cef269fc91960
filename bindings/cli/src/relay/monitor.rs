//! The private address: `/health` and `/metrics`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use fiscalhook::{ErrorCode, Inbox, Observation, Outcome};

use super::receivers::Receivers;
use super::settings::Settings;
use crate::failure::Result;
use crate::metrics;

/// How long a delivery that could not be stored fails the check. It must pass by itself, since a
/// load balancer sends nothing more to a relay that fails it.
const UNHEALTHY_TIME: Duration = Duration::from_secs(10);

/// By provider, account and outcome.
type Tally = BTreeMap<(&'static str, String, &'static str), u64>;

pub struct Monitor {
    inbox: Inbox,
    namespace: String,
    seen: Mutex<Seen>,
}

#[derive(Default, Clone)]
struct Seen {
    deliveries: Tally,
    attempts: Tally,
    /// A full or read-only store shows only in a write, and an idle worker makes none.
    could_not_store_at: Option<Instant>,
}

impl Monitor {
    pub fn new(settings: &Settings) -> Result<Self> {
        let inbox = Inbox::with_options(&settings.store, settings.store_options())?;
        Ok(Self { inbox, namespace: settings.namespace.trim().into(), seen: Mutex::default() })
    }

    pub fn count(&self, observed: &Observation) {
        let mut seen = self.seen.lock().expect("nothing panics under it");
        match observed.outcome {
            Outcome::Error(ErrorCode::StoreUnavailable) => {
                seen.could_not_store_at = Some(Instant::now());
            }
            Outcome::Queued => seen.could_not_store_at = None,
            _ => {}
        }
        let tally =
            if observed.attempt.is_some() { &mut seen.attempts } else { &mut seen.deliveries };
        let outcome = if observed.dead { "dead" } else { observed.outcome.as_str() };
        let account = observed.account.clone().unwrap_or_default();
        *tally.entry((observed.provider.as_str(), account, outcome)).or_default() += 1;
    }

    pub fn router(self: Arc<Self>, receivers: Receivers) -> Router {
        let monitor = Arc::clone(&self);
        let health = move || async move { monitor.health(&receivers) };
        let metrics = move || async move {
            let text = tokio::task::spawn_blocking(move || self.metrics()).await;
            let headers = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
            text.map(|text| (headers, text)).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        };
        Router::new().route("/health", get(health)).route("/metrics", get(metrics))
    }

    fn health(&self, receivers: &Receivers) -> (StatusCode, &'static str) {
        let failed_at = self.seen.lock().expect("nothing panics under it").could_not_store_at;
        if !receivers.values().all(|receiver| bridge::is_worker_connected(receiver)) {
            (StatusCode::SERVICE_UNAVAILABLE, "the worker cannot use the store\n")
        } else if failed_at.is_some_and(|at| at.elapsed() < UNHEALTHY_TIME) {
            (StatusCode::SERVICE_UNAVAILABLE, "the last event could not be stored\n")
        } else {
            (StatusCode::OK, "ok\n")
        }
    }

    /// The counters matter most while the store is down, so they do not depend on it.
    fn metrics(&self) -> String {
        let counts = self.inbox.counts().ok();
        let seen = self.seen.lock().expect("nothing panics under it").clone();
        let counter = |name, help, tally: &Tally| {
            let samples = tally.iter().map(|((provider, account, outcome), count)| {
                ([("provider", *provider), ("account", account), ("outcome", outcome)], count)
            });
            metrics::family((name, "counter", help), samples)
        };
        [
            counter("fiscalhook_deliveries_total", "Requests from providers.", &seen.deliveries),
            counter("fiscalhook_attempts_total", "Attempts at forwarding.", &seen.attempts),
            metrics::family(
                ("fiscalhook_store_up", "gauge", "Whether the store could be read."),
                [([("namespace", &*self.namespace)], u8::from(counts.is_some()))],
            ),
            counts.map(|counts| metrics::of_inbox(&counts, &self.namespace)).unwrap_or_default(),
        ]
        .concat()
    }
}
