//! The outbox in a SQLite file.

mod sql;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Instant;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, params};

use super::rows::{self, Row, Value};
use super::{
    Claim, Claimed, Due, EndpointChanges, FanOut, NewEndpoint, NewEvent, Outbox, Owner,
    SecretChange, Settlement, StoredEvent, StoredSecret, Wanted, long_deadline,
};
use crate::db::sqlite::Sqlite;
use crate::db::{Schema, deadline};
use crate::sender::platform::model::{Delivery, DeliveryStatus, Endpoint, Page};
use crate::{Provider, Result};

static SCHEMA: Schema = Schema {
    name: "outbox",
    migrations: &[include_str!("sqlite-1.sql")],
    oldest_reader: 1,
    may_create: true,
};

pub(super) struct SqliteOutbox(Sqlite);

impl SqliteOutbox {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self(Sqlite::new(path, &SCHEMA))
    }

    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.0.transaction(deadline(), work)
    }
}

impl Outbox for SqliteOutbox {
    fn ping(&self) -> Result<()> {
        self.write(|db| execute(db, sql::PING, [])).map(drop)
    }

    fn can_store(&self, _: &str) -> Result<bool> {
        Ok(true)
    }

    fn create_endpoint(&self, new: &NewEndpoint<'_>, limit: i64) -> Result<Option<Endpoint>> {
        let NewEndpoint { owner, id, settings, secret, created_at } = new;
        let values = params![
            owner.provider.as_str(),
            owner.account,
            id,
            settings.url,
            settings.active,
            settings.events,
            settings.issuer_cnpj,
            settings.description,
            secret,
            created_at,
            limit,
        ];
        Ok(self.write(|db| query(db, sql::CREATE_ENDPOINT, values, rows::endpoint))?.pop())
    }

    fn endpoints(&self, owner: Owner<'_>, id: Option<&str>) -> Result<Vec<Endpoint>> {
        let values = (owner.provider.as_str(), owner.account, id);
        self.0.read(deadline(), |db| query(db, sql::ENDPOINTS, values, rows::endpoint))
    }

    fn update_endpoint(&self, id: &str, changes: &EndpointChanges) -> Result<Option<Endpoint>> {
        let EndpointChanges { url, active, events, issuer_cnpj, description } = changes;
        let values = params![
            id,
            url,
            active,
            events.is_some(),
            events,
            issuer_cnpj.is_some(),
            issuer_cnpj,
            description.is_some(),
            description,
        ];
        Ok(self.write(|db| query(db, sql::UPDATE_ENDPOINT, values, rows::endpoint))?.pop())
    }

    fn delete_deliveries(&self, endpoint: &str, limit: i64) -> Result<i64> {
        Ok(self.write(|db| execute(db, sql::DELETE_DELIVERIES, (endpoint, limit)))? as i64)
    }

    fn delete_endpoint(&self, id: &str) -> Result<()> {
        self.write(|db| {
            execute(db, sql::DELETE_DELIVERIES, (id, -1))?;
            execute(db, sql::DELETE_ENDPOINT, [id]).map(drop)
        })
    }

    fn secrets(&self, first_byte: u8, limit: i64) -> Result<Vec<StoredSecret>> {
        let values = ([first_byte], limit);
        self.0.read(long_deadline(), |db| query(db, sql::SECRETS, values, rows::secret))
    }

    fn set_secrets(&self, changes: &[SecretChange<'_>]) -> Result<usize> {
        self.write(|db| {
            let set =
                |it: &SecretChange| execute(db, sql::SET_SECRET, (it.endpoint, it.old, &it.new));
            changes.iter().map(set).sum()
        })
    }

    fn publish(&self, events: &[NewEvent], deadline: Instant) -> Result<Vec<FanOut>> {
        self.0.transaction(deadline, |db| {
            let mut added = Vec::new();
            for new in events {
                let Some(position) = store_event(db, new)? else { continue };
                let values = params![
                    position,
                    new.published_at,
                    new.event.provider().as_str(),
                    new.account,
                    new.event.r#type(),
                    new.issuer.as_ref().map(|cnpj| cnpj.as_str()),
                    new.token,
                ];
                let deliveries = query(db, sql::FAN_OUT, values, rows::fan_out)?;
                if deliveries.is_empty() {
                    added.push(FanOut { token: new.token, endpoint: None });
                }
                added.extend(deliveries);
            }
            Ok(added)
        })
    }

    fn publish_to(
        &self,
        endpoint: &str,
        new: &NewEvent,
        lease_end: i64,
    ) -> Result<Option<Claimed>> {
        self.write(|db| {
            let values = (endpoint, store_event(db, new)?, new.token, lease_end, new.published_at);
            let id = query(db, sql::ADD_LEASED, values, rows::number)?.pop();
            Ok(query(db, sql::CLAIMED, [id], rows::claimed)?.pop())
        })
    }

    fn resend(&self, endpoint: &str, delivery: i64, now: i64) -> Result<Option<i64>> {
        Ok(self.write(|db| query(db, sql::RESEND, (endpoint, delivery, now), rows::number))?.pop())
    }

    fn delivery(&self, endpoint: &str, id: i64) -> Result<Option<Delivery>> {
        let values = (endpoint, None::<i64>, id, 1, 0);
        let found =
            self.0.read(deadline(), |db| query(db, sql::DELIVERIES, values, rows::delivery));
        Ok(found?.pop().filter(|delivery| delivery.id == id))
    }

    fn history(&self, endpoint: &str, status: Option<DeliveryStatus>, skip: i64) -> Result<Page> {
        let status = status.map(|status| status as i64);
        self.0.read(long_deadline(), |db| {
            let values = (endpoint, status, i64::MAX, Page::SIZE, skip);
            let deliveries = query(db, sql::DELIVERIES, values, rows::delivery)?;
            let total = query(db, sql::COUNT_DELIVERIES, (endpoint, status), rows::number)?[0];
            Ok(Page { deliveries, total: total.cast_unsigned() })
        })
    }

    fn search(
        &self,
        owner: Owner<'_>,
        text: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<StoredEvent>> {
        let values = (owner.provider.as_str(), owner.account, text.as_bytes(), after, limit);
        self.0.read(long_deadline(), |db| query(db, sql::SEARCH, values, rows::event))
    }

    fn due_endpoints(&self, provider: Provider, now: i64) -> Result<Vec<String>> {
        let values = (provider.as_str(), now);
        self.0
            .transaction(deadline(), |db| query(db, sql::DUE_ENDPOINTS, values, rows::endpoint_id))
    }

    fn settle_and_claim(&self, ended: &[Settlement], claim: Option<&Claim>) -> Result<Vec<Due>> {
        self.write(|db| {
            for it in ended {
                let values = params![
                    it.delivery,
                    it.token,
                    it.attempts,
                    it.status as i64,
                    it.due_at,
                    it.http_status,
                    it.error,
                    it.response,
                ];
                execute(db, sql::SETTLE, values)?;
            }
            let mut due = Vec::new();
            let Some(claim) = claim else { return Ok(due) };
            for Wanted { endpoint, count, max_body } in &claim.endpoints {
                let [count, max_body, damaged_above] =
                    [*count, *max_body, claim.damaged_above].map(|number| number as i64);
                let values = (endpoint, count, claim.now, max_body, damaged_above);
                due.extend(query(db, sql::DUE, values, rows::due)?);
            }
            for it in due.iter().filter(|it| it.too_large.is_none()) {
                execute(db, sql::LEASE, [it.delivery.id, claim.token, claim.lease_end])?;
            }
            Ok(due)
        })
    }

    fn sweep_deliveries(&self, cutoff: i64, limit: i64) -> Result<i64> {
        self.write(|db| {
            let events = query(db, sql::SWEEP_DELIVERIES, [cutoff, limit], rows::number)?;
            for event in &events {
                execute(db, sql::DELETE_UNUSED_EVENT, [event])?;
            }
            Ok(events.len() as i64)
        })
    }

    fn sweep_events(&self, cutoff: i64, now: i64, limit: i64) -> Result<i64> {
        self.write(|db| {
            let mut deleted = 0;
            for event in query(db, sql::OLD_EVENTS, [cutoff, limit], rows::number)? {
                if execute(db, sql::DELETE_UNUSED_EVENT, [event])? > 0 {
                    deleted += 1;
                } else {
                    execute(db, sql::KEEP_EVENT, [event, now])?;
                }
            }
            Ok(deleted)
        })
    }
}

/// Gives the event's position, or `None` if its id was published before.
fn store_event(db: &Connection, new: &NewEvent) -> rusqlite::Result<Option<i64>> {
    let NewEvent { account, event, token, published_at, .. } = new;
    let provider = event.provider().as_str();
    let values = (provider, account, event.id(), event.r#type(), token, published_at, event.body());
    Ok(query(db, sql::STORE_EVENT, values, rows::number)?.pop())
}

fn query<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: fn(&dyn Row) -> T,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(values, |row| Ok(read(row)))?.collect()
}

/// Says how many rows the statement changed.
fn execute(db: &Connection, sql: &str, values: impl Params) -> rusqlite::Result<usize> {
    db.prepare_cached(sql)?.execute(values)
}

impl Row for rusqlite::Row<'_> {
    fn value(&self, column: usize) -> Value<'_> {
        match self.get_ref(column) {
            Ok(ValueRef::Null) => Value::Null,
            Ok(ValueRef::Integer(number)) => Value::Number(number),
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => Value::Bytes(bytes),
            _ => Value::Unreadable,
        }
    }
}
