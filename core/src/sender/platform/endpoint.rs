//! An account's endpoints.

use super::error::{Result, invalid};
use super::outbox::{NewEndpoint, SecretChange};
use super::{Endpoint, EndpointSettings, Sender, SenderError, vault};

/// A history is deleted this many rows at a time, so that a long one holds up no other writer.
const DELETE_BATCH: i64 = 2000;

impl Sender {
    /// Registers an endpoint, and returns it with its secret.
    pub fn create_endpoint(
        &self,
        account: &str,
        settings: EndpointSettings,
    ) -> Result<(Endpoint, String)> {
        if settings.url.is_none() {
            return Err(invalid("url", "it is required"));
        }
        let (now, limit) = (self.now(), self.0.platform.max_endpoints);
        let (id, secret) = (self.0.platform.new_id(now)?, vault::new_secret()?);
        let new = NewEndpoint {
            owner: self.owner(account)?,
            id: &id,
            settings: &settings.check(self)?,
            secret: &self.0.vault.seal(&id, secret.as_bytes())?,
            created_at: now.as_millisecond(),
        };
        let created = self.0.outbox.create_endpoint(&new, limit as i64)?;
        Ok((created.ok_or(SenderError::EndpointLimit(limit))?, secret))
    }

    /// An account's endpoints, oldest first.
    pub fn endpoints(&self, account: &str) -> Result<Vec<Endpoint>> {
        Ok(self.0.outbox.endpoints(self.owner(account)?, None)?)
    }

    /// One endpoint.
    pub fn endpoint(&self, account: &str, id: &str) -> Result<Endpoint> {
        // Ids are lower-case ASCII. Anything else is escaped, since a NUL would fail the query.
        let id: String = id.trim().to_ascii_lowercase().escape_default().collect();
        self.0.outbox.endpoints(self.owner(account)?, Some(&id))?.pop().ok_or(SenderError::NotFound)
    }

    /// Changes what `changes` sets, and leaves the rest. Filters apply to later events.
    pub fn update_endpoint(
        &self,
        account: &str,
        id: &str,
        mut changes: EndpointSettings,
    ) -> Result<Endpoint> {
        let Endpoint { id, url, .. } = self.endpoint(account, id)?;
        // Otherwise a caller who sends every field could not pause an endpoint whose host is gone.
        changes.url.take_if(|new| *new == url);
        self.0.outbox.update_endpoint(&id, &changes.check(self)?)?.ok_or(SenderError::NotFound)
    }

    /// Makes a new secret. Every attempt that starts from now on is signed with it.
    pub fn rotate_secret(&self, account: &str, id: &str) -> Result<String> {
        let (id, secret) = (self.endpoint(account, id)?.id, vault::new_secret()?);
        let new = self.0.vault.seal(&id, secret.as_bytes())?;
        if self.0.outbox.set_secrets(&[SecretChange { endpoint: &id, old: None, new }])? == 0 {
            return Err(SenderError::NotFound);
        }
        Ok(secret)
    }

    /// Removes an endpoint, its history and its pending deliveries.
    pub fn delete_endpoint(&self, account: &str, id: &str) -> Result<()> {
        let id = self.endpoint(account, id)?.id;
        while self.0.outbox.delete_deliveries(&id, DELETE_BATCH)? == DELETE_BATCH {}
        Ok(self.0.outbox.delete_endpoint(&id)?)
    }
}
