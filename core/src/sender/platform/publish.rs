//! Commits an event, with a delivery for each endpoint that wants it.

use std::collections::HashMap;
use std::time::Instant;

use super::error::Result;
use super::{Sender, envelope};
use crate::db::script::Statement;
use crate::random;
use crate::{Cnpj, Event, db};

const STORE: &str = "
    INSERT INTO fiscalhook_outbox (provider, account, id, type, token, published_at, body)
    /*pg SELECT one.* FROM {repeats}, LATERAL ( pg*/
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
    /*pg ) AS one pg*/
    ON CONFLICT (provider, account, id) DO NOTHING";

/// Only PostgreSQL runs a script again, so only it can find the deliveries already there.
const FAN_OUT: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
    /*pg SELECT one.* FROM {repeats}, LATERAL ( pg*/
    SELECT e.id, o.position, o.published_at, o.published_at
    FROM fiscalhook_outbox AS o, fiscalhook_endpoints AS e
    WHERE o.provider = ?1 AND o.account = ?2 AND o.id = ?3 AND o.token = ?4
      AND e.provider = ?1 AND e.account = ?2
      AND (e.events IS NULL OR replace(e.events, ',' || o.type || ',', '') <> e.events)
      AND (e.issuer_cnpj IS NULL OR e.issuer_cnpj = ?5)
    /*pg AND NOT EXISTS (SELECT FROM fiscalhook_deliveries WHERE event = o.position OFFSET 0)
    FOR KEY SHARE OF e) AS one pg*/";

/// No row if the id was published before, and otherwise one for each delivery, or one null.
/// `OFFSET 0` makes PostgreSQL look each event up by its key, whatever its statistics say.
const RESULT: &str = "
    /*pg SELECT one.* FROM {repeats}, LATERAL ( pg*/
    SELECT o.token, d.endpoint FROM fiscalhook_outbox AS o
    LEFT JOIN fiscalhook_deliveries AS d ON d.event = o.position
    WHERE o.provider = ?1 AND o.account = ?2 AND o.id = ?3 AND o.token = ?4
    /*pg OFFSET 0) AS one pg*/";

/// One call's part in a commit.
pub(super) struct Publication {
    token: i64,
    script: [Statement; 3],
}

/// The endpoints that got a delivery, or `None` if the id was published before.
pub(super) type FanOut = Option<Vec<String>>;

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
        self.commit(account, issuer.as_ref(), &event)
    }

    /// [`publish`](Self::publish) for endpoints that filter by company. emitza's envelope names
    /// none, so without this they would get none of its events.
    pub fn publish_for(&self, account: &str, issuer: &Cnpj, envelope: &str) -> Result<Published> {
        let event = envelope::complete(self.provider(), envelope, self.now())?;
        self.commit(account, Some(issuer), &event)
    }

    fn commit(&self, account: &str, issuer: Option<&Cnpj>, event: &Event) -> Result<Published> {
        let token = random::token()?;
        let about = |sql| self.of_account(sql, account).map(|it| it.text(event.id()).number(token));
        let script = [
            self.store_event(account, event, token)?,
            about(FAN_OUT)?.text(issuer.map(Cnpj::as_str)),
            about(RESULT)?,
        ];
        let deadline = db::deadline();
        let commit_all = |batch: &[Publication]| self.commit_all(batch, deadline);
        let stored =
            self.0.publishing.submit(Publication { token, script }, deadline, commit_all)?;
        let (duplicate, endpoints) = (stored.is_none(), stored.unwrap_or_default());
        self.0.dispatchers.wake(&endpoints);
        Ok(Published { id: event.id().to_owned(), deliveries: endpoints.len(), duplicate })
    }

    fn commit_all(&self, batch: &[Publication], deadline: Instant) -> crate::Result<Vec<FanOut>> {
        let step = |step: usize| batch.iter().map(move |it| &it.script[step]);
        let script: Vec<_> = (0..3).flat_map(step).collect();
        let mut stored = HashMap::<i64, Vec<String>>::new();
        for mut row in self.0.database.run(&script, deadline)?.into_iter().flatten() {
            stored.entry(row.take()?).or_default().extend(row.take::<Option<String>>()?);
        }
        Ok(batch.iter().map(|it| stored.remove(&it.token)).collect())
    }

    pub(super) fn store_event(
        &self,
        account: &str,
        event: &Event,
        token: i64,
    ) -> Result<Statement> {
        let statement = self.of_account(STORE, account)?.text(event.id()).text(event.r#type());
        Ok(statement.number(token).number(event.signed_at().as_millisecond()).bytes(event.body()))
    }
}
