//! What the command's relay needs beyond a [`Receiver`].

use std::sync::atomic::Ordering::Relaxed;

use crate::event::key;
use crate::receiver::task::Task;
pub use crate::receiver::worker::check_concurrency;
use crate::scheme::standard_webhooks::StandardWebhooks;
use crate::scheme::{Scheme, Secret};
use crate::{Event, Receiver, Reply, Verifier};

/// A key that signs as Standard Webhooks says.
#[derive(Clone)]
pub struct StandardWebhooksKey(Secret);

impl StandardWebhooksKey {
    /// Reads `whsec_<Base64>`.
    pub fn new(secret: &str) -> Option<Self> {
        Secret::required(&StandardWebhooks, secret).ok().map(Self)
    }

    /// The three headers for a body.
    pub fn sign(&self, id: &str, body: &[u8], now: i64) -> Vec<(&'static str, String)> {
        let Self(Secret(key)) = self;
        StandardWebhooks.headers().iter().copied().zip(key.sign(id, body, now)).collect()
    }
}

/// A digest of the namespace and the event's provider, account and id. It never changes.
pub fn event_key(namespace: &str, event: &Event) -> [u8; 32] {
    key::of_event(namespace, event)
}

/// Reports a body that was over the default limit and was not read, and gives the reply.
pub fn refuse_oversized(receiver: &Receiver) -> Reply {
    let error = receiver.engine.check_size(Verifier::DEFAULT_MAX_BODY + 1);
    let task = Task::refusal(&receiver.engine, error.expect_err("it has the default limit"));
    receiver.answer(task)
}

/// Whether a worker's latest call to this receiver's store succeeded.
pub fn is_worker_connected(receiver: &Receiver) -> bool {
    receiver.engine.is_worker_connected.load(Relaxed)
}
