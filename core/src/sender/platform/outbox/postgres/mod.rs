//! The outbox in PostgreSQL, which any number of hosts can share.

mod query;
mod sql;

use std::cmp::Reverse;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use self::query::Query;
use super::rows::{self, Row};
use super::{
    Claim, Claimed, Due, EndpointChanges, FanOut, NewEndpoint, NewEvent, Outbox, Owner,
    SecretChange, Settlement, StoredEvent, StoredSecret, long_deadline,
};
use crate::db::postgres::Postgres;
use crate::db::{Schema, deadline};
use crate::sender::platform::model::{Delivery, DeliveryStatus, Endpoint, Page};
use crate::{Provider, Result, random};

static SCHEMA: Schema = Schema {
    name: "outbox",
    migrations: &[
        include_str!("postgres-1.sql"),
        include_str!("../../../../db/postgres/hide-from-http.sql"),
    ],
    oldest_reader: 1,
    may_create: true,
};

pub(super) struct PostgresOutbox {
    database: Postgres,
    /// Set once the database is known to be in UTF-8, which can store any text.
    is_utf8: AtomicBool,
}

impl PostgresOutbox {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self { database: Postgres::new(url, &SCHEMA)?, is_utf8: AtomicBool::new(false) })
    }

    /// Runs the queries as one transaction, and reads the rows of the last.
    fn run<T>(
        &self,
        deadline: Instant,
        queries: &[Query<'_>],
        read: fn(&dyn Row) -> T,
    ) -> Result<Vec<T>> {
        let rows = self
            .database
            .run(deadline, async |client| query::transaction(client, queries).await)?;
        Ok(rows.iter().map(|row| read(row)).collect())
    }
}

impl Outbox for PostgresOutbox {
    fn ping(&self) -> Result<()> {
        self.run(deadline(), &[Query::new(sql::PING)], |_| ()).map(drop)
    }

    fn can_store(&self, text: &str) -> Result<bool> {
        if self.is_utf8.load(Relaxed) || text.is_ascii() {
            return Ok(true);
        }
        self.database.run(deadline(), async |client| {
            match client.query_typed_one(sql::IS_UTF8, &[(&text, Type::TEXT)]).await {
                Err(error) if error.code() == Some(&SqlState::UNTRANSLATABLE_CHARACTER) => {
                    Ok(false)
                }
                answer => {
                    self.is_utf8.store(answer?.try_get(0)?, Relaxed);
                    Ok(true)
                }
            }
        })
    }

    fn create_endpoint(&self, new: &NewEndpoint<'_>, limit: i64) -> Result<Option<Endpoint>> {
        let &NewEndpoint { owner, id, settings, secret, created_at } = new;
        let lock = Query::new(sql::LOCK_ACCOUNT).bind(owner.account);
        let create = of_owner(sql::CREATE_ENDPOINT, owner)
            .bind(id)
            .bind(settings.url.as_deref())
            .bind(settings.active)
            .bind(new_value(&settings.events))
            .bind(new_value(&settings.issuer_cnpj))
            .bind(new_value(&settings.description))
            .bind(secret)
            .bind(created_at)
            .bind(limit);
        let read = of_owner(sql::ENDPOINTS, owner).bind(id);
        Ok(self.run(deadline(), &[lock, create, read], rows::endpoint)?.pop())
    }

    fn endpoints(&self, owner: Owner<'_>, id: Option<&str>) -> Result<Vec<Endpoint>> {
        self.run(deadline(), &[of_owner(sql::ENDPOINTS, owner).bind(id)], rows::endpoint)
    }

    fn update_endpoint(&self, id: &str, changes: &EndpointChanges) -> Result<Option<Endpoint>> {
        let EndpointChanges { url, active, events, issuer_cnpj, description } = changes;
        let mut update =
            Query::new(sql::UPDATE_ENDPOINT).bind(id).bind(url.as_deref()).bind(*active);
        for change in [events, issuer_cnpj, description] {
            update = update.bind(change.is_some()).bind(new_value(change));
        }
        Ok(self.run(deadline(), &[update], rows::endpoint)?.pop())
    }

    fn delete_deliveries(&self, endpoint: &str, limit: i64) -> Result<i64> {
        let delete = Query::new(sql::DELETE_DELIVERIES).bind(endpoint).bind(limit);
        Ok(self.run(deadline(), &[delete], |_| ())?.len() as i64)
    }

    fn delete_endpoint(&self, id: &str) -> Result<()> {
        self.run(deadline(), &[Query::new(sql::DELETE_ENDPOINT).bind(id)], |_| ()).map(drop)
    }

    fn secrets(&self, first_byte: u8, limit: i64) -> Result<Vec<StoredSecret>> {
        let find = Query::new(sql::SECRETS).bind(slice::from_ref(&first_byte)).bind(limit);
        self.run(long_deadline(), &[find], rows::secret)
    }

    fn set_secrets(&self, changes: &[SecretChange<'_>]) -> Result<usize> {
        let set = Query::new(sql::SET_SECRETS)
            .bind_each(changes, |it| it.endpoint)
            .bind_each(changes, |it| it.old)
            .bind_each(changes, |it| it.new.as_slice());
        Ok(self.run(deadline(), &[set], |_| ())?.len())
    }

    fn publish(&self, events: &[NewEvent], deadline: Instant) -> Result<Vec<FanOut>> {
        let fan_out = of_events(sql::FAN_OUT, events)
            .bind_each(events, |it| it.issuer.as_ref().map(|cnpj| cnpj.as_str()));
        let queries = [store_events(events), fan_out, of_events(sql::FANNED_OUT, events)];
        self.run(deadline, &queries, rows::fan_out)
    }

    fn publish_to(
        &self,
        endpoint: &str,
        new: &NewEvent,
        lease_end: i64,
    ) -> Result<Option<Claimed>> {
        let owner = Owner { provider: new.event.provider(), account: &new.account };
        let queries = [
            store_events(slice::from_ref(new)),
            of_owner(sql::ADD_LEASED, owner).bind(new.event.id()).bind(endpoint).bind(lease_end),
            of_owner(sql::ADDED_LEASED, owner).bind(new.event.id()),
        ];
        Ok(self.run(deadline(), &queries, rows::claimed)?.pop())
    }

    fn resend(&self, endpoint: &str, delivery: i64, now: i64) -> Result<Option<i64>> {
        let token = random::token()?;
        let queries = [
            Query::new(sql::LOCK_TOKEN).bind(token),
            Query::new(sql::RESEND).bind(endpoint).bind(delivery).bind(now).bind(token),
        ];
        Ok(self.run(deadline(), &queries, rows::number)?.pop())
    }

    fn delivery(&self, endpoint: &str, id: i64) -> Result<Option<Delivery>> {
        let read = of_history(sql::DELIVERIES, endpoint, None).bind(id).bind(1).bind(0);
        Ok(self.run(deadline(), &[read], rows::delivery)?.pop().filter(|found| found.id == id))
    }

    fn history(&self, endpoint: &str, status: Option<DeliveryStatus>, skip: i64) -> Result<Page> {
        let (deadline, size) = (long_deadline(), i64::from(Page::SIZE));
        let read =
            of_history(sql::DELIVERIES, endpoint, status).bind(i64::MAX).bind(size).bind(skip);
        let mut deliveries = self.run(deadline, &[read], rows::delivery)?;
        deliveries.sort_by_key(|delivery| Reverse(delivery.id));
        let count = of_history(sql::COUNT_DELIVERIES, endpoint, status);
        Ok(Page {
            deliveries,
            total: self.run(deadline, &[count], rows::number)?[0].cast_unsigned(),
        })
    }

    fn search(
        &self,
        owner: Owner<'_>,
        text: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<StoredEvent>> {
        let find = of_owner(sql::SEARCH, owner).bind(text.as_bytes()).bind(after).bind(limit);
        self.run(long_deadline(), &[find], rows::event)
    }

    fn due_endpoints(&self, provider: Provider, now: i64) -> Result<Vec<String>> {
        let find = Query::new(sql::DUE_ENDPOINTS).bind(provider.as_str()).bind(now);
        self.run(deadline(), &[find], rows::endpoint_id)
    }

    fn settle_and_claim(&self, ended: &[Settlement], claim: Option<&Claim>) -> Result<Vec<Due>> {
        let mut queries = Vec::new();
        if !ended.is_empty() {
            queries.push(settle(ended));
        }
        if let Some(claim) = claim {
            // First, because a transaction that waits for it must hold no row.
            queries.insert(0, Query::new(sql::LOCK_TOKEN).bind(claim.token));
            queries.extend(lease(claim));
        }
        self.run(deadline(), &queries, rows::due)
    }

    fn sweep_deliveries(&self, cutoff: i64, limit: i64) -> Result<i64> {
        let sweep = Query::new(sql::SWEEP_DELIVERIES).bind(cutoff).bind(limit);
        Ok(self.run(deadline(), &[sweep], rows::number)?[0])
    }

    fn sweep_events(&self, cutoff: i64, now: i64, limit: i64) -> Result<i64> {
        let sweep = Query::new(sql::SWEEP_EVENTS).bind(cutoff).bind(now).bind(limit);
        Ok(self.run(deadline(), &[sweep], rows::number)?[0])
    }
}

fn of_owner<'a>(sql: &'static str, owner: Owner<'a>) -> Query<'a> {
    Query::new(sql).bind(owner.provider.as_str()).bind(owner.account)
}

fn of_history<'a>(
    sql: &'static str,
    endpoint: &'a str,
    status: Option<DeliveryStatus>,
) -> Query<'a> {
    Query::new(sql).bind(endpoint).bind(status.map(|status| status as i64))
}

fn of_events<'a>(sql: &'static str, events: &'a [NewEvent]) -> Query<'a> {
    Query::new(sql)
        .bind_each(events, |it| it.event.provider().as_str())
        .bind_each(events, |it| it.account.as_str())
        .bind_each(events, |it| it.event.id())
        .bind_each(events, |it| it.token)
}

fn store_events(events: &[NewEvent]) -> Query<'_> {
    of_events(sql::STORE_EVENTS, events)
        .bind_each(events, |it| it.event.r#type())
        .bind_each(events, |it| it.published_at)
        .bind_each(events, |it| it.event.body())
}

fn settle(ended: &[Settlement]) -> Query<'_> {
    Query::new(sql::SETTLE)
        .bind_each(ended, |it| it.delivery)
        .bind_each(ended, |it| it.token)
        .bind_each(ended, |it| i64::from(it.attempts))
        .bind_each(ended, |it| it.status as i64)
        .bind_each(ended, |it| it.due_at)
        .bind_each(ended, |it| it.http_status.map(i64::from))
        .bind_each(ended, |it| it.error.as_deref())
        .bind_each(ended, |it| it.response.as_deref())
}

fn lease(claim: &Claim) -> [Query<'_>; 2] {
    let of_endpoints = |sql| Query::new(sql).bind_each(&claim.endpoints, |it| it.endpoint.as_str());
    [
        of_endpoints(sql::RELEASE)
            .bind(claim.token)
            .bind(claim.first_lease_end)
            .bind(claim.lease_end),
        of_endpoints(sql::CLAIM)
            .bind_each(&claim.endpoints, |it| it.count as i64)
            .bind_each(&claim.endpoints, |it| it.max_body as i64)
            .bind(claim.damaged_above as i64)
            .bind(claim.now)
            .bind(claim.token)
            .bind(claim.lease_end),
    ]
}

fn new_value(change: &Option<Option<String>>) -> Option<&str> {
    change.as_ref()?.as_deref()
}
