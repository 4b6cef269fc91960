//! An account's endpoints.

use super::error::{Result, invalid};
use super::{EndpointSettings, Sender, SenderError, only, time, vault};
use crate::Timestamp;
use crate::db::script::{Row, Statement};

/// Held to the end of the transaction, so that two hosts cannot both take an account's last place.
const LOCK_ACCOUNT: &str =
    "SELECT ?1 /*pg , pg_advisory_xact_lock(1718839403, hashtext(?2)) pg*/, ?2";

const CREATE: &str = "
    INSERT INTO fiscalhook_endpoints
        (provider, account, id, url, active, events, issuer_cnpj, description, secret, created_at)
    SELECT ?1, ?2, ?3, ?4, coalesce(?5, 1), ?6, ?7, ?8, ?9, ?10
    WHERE (SELECT count(*) FROM fiscalhook_endpoints WHERE provider = ?1 AND account = ?2) < ?11
    ON CONFLICT (id) DO NOTHING";

/// With a null id, all of the account's.
const READ: &str = "
    SELECT id, url, events, issuer_cnpj, description, active, created_at FROM fiscalhook_endpoints
    WHERE provider = ?1 AND account = ?2 AND id = coalesce(?3, id) ORDER BY position";

const UPDATE: &str = "
    UPDATE fiscalhook_endpoints SET url = coalesce(?4, url), active = coalesce(?5, active),
        events = CASE ?9 WHEN 1 THEN ?6 ELSE events END,
        issuer_cnpj = CASE ?10 WHEN 1 THEN ?7 ELSE issuer_cnpj END,
        description = CASE ?11 WHEN 1 THEN ?8 ELSE description END
    WHERE provider = ?1 AND account = ?2 AND id = ?3";

const SET_SECRET: &str = "UPDATE fiscalhook_endpoints SET secret = ?1 WHERE id = ?2 RETURNING id";

const DELETE_SOME_HISTORY: &str = "
    DELETE FROM fiscalhook_deliveries WHERE id IN (
        SELECT id FROM fiscalhook_deliveries WHERE endpoint = ?1 LIMIT ?2)
    RETURNING id";
const DELETE_HISTORY: &str = "DELETE FROM fiscalhook_deliveries WHERE endpoint = ?1";
const DELETE: &str = "DELETE FROM fiscalhook_endpoints WHERE id = ?1";

/// A URL that receives an account's events. Its secret is shown only when it is made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Endpoint {
    /// Its id, in the provider's form.
    pub id: String,
    /// Where deliveries go.
    pub url: String,
    /// The types that it gets, in alphabetical order. `None` is all.
    pub events: Option<Vec<String>>,
    /// The company whose events it gets. `None` is all.
    pub issuer_cnpj: Option<String>,
    /// The user's own words.
    pub description: Option<String>,
    /// `false` while it is paused.
    pub active: bool,
    /// When it was created.
    pub created_at: Timestamp,
}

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
        let (now, limit) = (self.now(), self.provider().platform()?.max_endpoints);
        let (id, secret) = (self.provider().platform()?.new_id(now)?, vault::new_secret()?);
        let create = settings
            .bind(self, self.of_endpoint(CREATE, account, &id)?)?
            .bytes(self.0.vault.seal(&id, &secret)?)
            .number(now.as_millisecond())
            .number(limit as i64);
        let lock = self.of_account(LOCK_ACCOUNT, account)?;
        let created = self.run([lock, create, self.of_endpoint(READ, account, &id)?])?.pop();
        Ok((Endpoint::read(created.ok_or(SenderError::EndpointLimit(limit))?)?, secret))
    }

    /// An account's endpoints, oldest first.
    pub fn endpoints(&self, account: &str) -> Result<Vec<Endpoint>> {
        let rows = self.run([self.of_account(READ, account)?.text(None)])?;
        rows.into_iter().map(Endpoint::read).collect()
    }

    /// One endpoint.
    pub fn endpoint(&self, account: &str, id: &str) -> Result<Endpoint> {
        Endpoint::read(only(self.run([self.of_endpoint(READ, account, id)?])?)?)
    }

    /// Changes what `changes` sets, and leaves the rest. Filters apply to later events.
    pub fn update_endpoint(
        &self,
        account: &str,
        id: &str,
        changes: EndpointSettings,
    ) -> Result<Endpoint> {
        let id = self.endpoint(account, id)?.id;
        let update = changes.bind(self, self.of_endpoint(UPDATE, account, &id)?)?;
        let script = [changes.bind_presence(update), self.of_endpoint(READ, account, &id)?];
        Endpoint::read(only(self.run(script)?)?)
    }

    /// Makes a new secret. Every attempt that starts from now on is signed with it.
    pub fn rotate_secret(&self, account: &str, id: &str) -> Result<String> {
        let (id, secret) = (self.endpoint(account, id)?.id, vault::new_secret()?);
        let sealed = self.0.vault.seal(&id, &secret)?;
        only(self.run([Statement::new(SET_SECRET).bytes(sealed).text(id.as_str())])?)?;
        Ok(secret)
    }

    /// Removes an endpoint, its history and its pending deliveries.
    pub fn delete_endpoint(&self, account: &str, id: &str) -> Result<()> {
        let id = self.endpoint(account, id)?.id;
        let statement = |sql| Statement::new(sql).text(id.as_str());
        // A piece at a time, so that a long history holds up no other writer.
        const PIECE: usize = 2000;
        while self.run([statement(DELETE_SOME_HISTORY).number(PIECE as i64)])?.len() == PIECE {}
        Ok(self.run([DELETE_HISTORY, DELETE].map(statement)).map(drop)?)
    }
}

impl Endpoint {
    fn read(mut row: Row) -> Result<Self> {
        let types = |list: String| list.trim_matches(',').split(',').map(str::to_owned).collect();
        Ok(Self {
            id: row.take()?,
            url: row.take()?,
            events: row.take::<Option<String>>()?.map(types),
            issuer_cnpj: row.take()?,
            description: row.take()?,
            active: row.take()?,
            created_at: time(row.take()?)?,
        })
    }
}
