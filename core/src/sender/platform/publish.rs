//! Commits an event, with a delivery for each endpoint that wants it.

use std::collections::HashMap;
use std::time::Instant;

use super::error::Result;
use super::outbox::NewEvent;
use super::{Sender, envelope};
use crate::{Cnpj, Event, db, random};

/// An event that is committed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Published {
    /// The event's id, as given or made.
    pub id: String,
    /// How many deliveries this call added.
    pub deliveries: usize,
    /// Whether the account had published this id before. If so, nothing changed.
    pub duplicate: bool,
}

impl Sender {
    /// Commits an event and all its deliveries, for [`dispatch`](Self::dispatch) to send.
    ///
    /// `envelope` is the provider's JSON envelope, of at most 1 MiB, in which the id and the time
    /// are optional. Give an id that you can make again, and this call is safe to repeat.
    pub fn publish(&self, account: &str, envelope: &str) -> Result<Published> {
        let event = envelope::complete(self.provider(), envelope, self.now())?;
        let issuer = event.issuer_cnpj().and_then(|text| Cnpj::parse(text).ok());
        self.commit(self.new_event(account, issuer, event)?)
    }

    /// [`publish`](Self::publish) for endpoints that filter by company. emitza's envelope names
    /// none, so without this they would get none of its events.
    pub fn publish_for(&self, account: &str, issuer: &Cnpj, envelope: &str) -> Result<Published> {
        let event = envelope::complete(self.provider(), envelope, self.now())?;
        self.commit(self.new_event(account, Some(issuer.clone()), event)?)
    }

    pub(super) fn new_event(
        &self,
        account: &str,
        issuer: Option<Cnpj>,
        event: Event,
    ) -> Result<NewEvent> {
        let (account, token) = (self.owner(account)?.account.to_owned(), random::token()?);
        Ok(NewEvent { account, event, issuer, token, published_at: self.now().as_millisecond() })
    }

    fn commit(&self, new: NewEvent) -> Result<Published> {
        let (id, deadline) = (new.event.id().to_owned(), db::deadline());
        let commit_batch = |batch: &[NewEvent]| self.commit_batch(batch, deadline);
        let stored = self.0.outbox.publishing.submit(new, deadline, commit_batch)?;
        let (duplicate, endpoints) = (stored.is_none(), stored.unwrap_or_default());
        self.0.dispatchers.wake(&endpoints);
        Ok(Published { id, deliveries: endpoints.len(), duplicate })
    }

    /// Gives for each event the endpoints that got a delivery, or `None` if it is a duplicate.
    fn commit_batch(
        &self,
        batch: &[NewEvent],
        deadline: Instant,
    ) -> crate::Result<Vec<Option<Vec<String>>>> {
        let mut stored = HashMap::<i64, Vec<String>>::new();
        for added in self.0.outbox.publish(batch, deadline)? {
            stored.entry(added.token).or_default().extend(added.endpoint);
        }
        Ok(batch.iter().map(|new| stored.remove(&new.token)).collect())
    }
}
