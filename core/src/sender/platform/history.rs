//! What was sent and how it went, with the two calls that add a delivery by hand.

use std::cmp::Reverse;
use std::sync::mpsc;

use super::error::{Result, invalid};
use super::queue::{Attempt, LEASE};
use super::{Sender, envelope, only, time};
use crate::db::script::{Row, Statement};
use crate::random;
use crate::{Timestamp, db};

/// Takes the endpoint, a status or null, the range of ids, and how many to skip and to read.
/// `ANY` keeps the endpoint in the order, which PostgreSQL would otherwise take from the primary key.
const READ: &str = "
    SELECT d.id, o.type, o.id, d.status, d.attempts, d.due_at, d.last_status, d.last_error,
           d.last_response, d.created_at
    FROM (SELECT id FROM fiscalhook_deliveries
          WHERE endpoint = /*pg ANY (ARRAY[ pg*/ ?1 /*pg ]) pg*/
            AND (?2 IS NULL OR status = ?2) AND id BETWEEN ?3 AND ?4
          ORDER BY endpoint DESC, id DESC LIMIT ?6 OFFSET ?5) AS page
    JOIN fiscalhook_deliveries AS d ON d.id = page.id
    JOIN fiscalhook_outbox AS o ON o.position = d.event";

const COUNT: &str = "SELECT count(*) FROM fiscalhook_deliveries WHERE endpoint = ?1 AND (?2 IS NULL OR status = ?2)";

const RESEND: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
    SELECT endpoint, event, ?3, ?3 FROM fiscalhook_deliveries WHERE endpoint = ?1 AND id = ?2
    RETURNING id";

/// Born under a lease, so that no dispatcher sends it too.
const ADD_TEST: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, token, due_at, created_at)
    SELECT e.id, o.position, o.token, ?5, o.published_at
    FROM fiscalhook_outbox AS o, fiscalhook_endpoints AS e
    WHERE o.provider = ?1 AND o.account = ?2 AND e.id = ?3 AND o.id = ?4
    RETURNING id";

/// Where a delivery stands.
// The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeliveryStatus {
    /// Waiting for an attempt, or in one.
    Pending = 0,
    /// An attempt got 2xx in time.
    Delivered = 1,
    /// Every attempt failed. It can be resent.
    Failed = 2,
}

/// One event on its way to one endpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The delivery's own number.
    pub id: i64,
    /// The event's type.
    pub event_type: String,
    /// The id in the body, which a resend keeps.
    pub event_id: String,
    /// Where it stands.
    pub status: DeliveryStatus,
    /// How many attempts have ended.
    pub attempts: u32,
    /// When a pending delivery is due. During an attempt, when it is due if that attempt is lost.
    pub next_attempt_at: Option<Timestamp>,
    /// The last attempt's HTTP status, if one came.
    pub last_http_status: Option<u16>,
    /// Why the last attempt failed.
    pub last_error: Option<String>,
    /// Up to 1 KiB of the last response's body.
    pub last_response: Option<String>,
    /// When it was delivered.
    pub delivered_at: Option<Timestamp>,
    /// When it was added.
    pub created_at: Timestamp,
}

/// A page of an endpoint's history.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// Newest first.
    pub deliveries: Vec<Delivery>,
    /// How many there are on all pages.
    pub total: u64,
}

impl Page {
    /// How many deliveries a full page has.
    pub const SIZE: u32 = 25;
}

impl Sender {
    /// A page of an endpoint's history, from page 1. Finished deliveries stay for 30 days.
    pub fn deliveries(
        &self,
        account: &str,
        endpoint: &str,
        status: Option<DeliveryStatus>,
        page: u32,
    ) -> Result<Page> {
        let before = page.checked_sub(1).ok_or_else(|| invalid("page", "the first page is 1"))?;
        let endpoint = self.endpoint(account, endpoint)?.id;
        let filtered =
            |sql| Statement::new(sql).text(endpoint.as_str()).number(status.map(|it| it as i64));
        let size = i64::from(Page::SIZE);
        let read =
            filtered(READ).number(0).number(i64::MAX).number(i64::from(before) * size).number(size);
        let mut results = self.run_long(&[&read, &filtered(COUNT)])?;
        let total: i64 = only(results.pop().unwrap_or_default())?.take()?;
        let mut deliveries: Vec<_> =
            results.into_iter().flatten().map(Delivery::read).collect::<Result<_>>()?;
        deliveries.sort_by_key(|delivery| Reverse(delivery.id));
        Ok(Page { deliveries, total: total.cast_unsigned() })
    }

    /// Adds a new delivery of the same event, with all its attempts.
    pub fn resend(&self, account: &str, endpoint: &str, delivery: i64) -> Result<Delivery> {
        let endpoint = self.endpoint(account, endpoint)?.id;
        let resend = Statement::new(RESEND).text(endpoint.as_str()).number(delivery);
        let id = only(self.run([resend.number(self.now().as_millisecond())])?)?.take()?;
        let added = self.delivery(&endpoint, id);
        self.0.dispatchers.wake(&[endpoint]);
        added
    }

    /// Sends the provider's test event now, whatever the endpoint's filters and even if it is
    /// paused, and returns the result. One that fails is retried like any other delivery.
    pub fn send_test(&self, account: &str, endpoint: &str) -> Result<Delivery> {
        let endpoint = self.endpoint(account, endpoint)?.id;
        let (now, token) = (self.now(), random::token()?);
        let event = envelope::test_event(self.provider(), now)?;
        let add = self.of_endpoint(ADD_TEST, account, &endpoint)?.text(event.id());
        let add = add.number(now.as_millisecond() + LEASE);
        let script = [&self.store_event(account, &event, token)?, &add, &Self::target(&endpoint)];
        let mut results = self.0.database.run(&script, db::deadline())?;
        let target = self.read_target(&endpoint, only(results.pop().unwrap_or_default())?)?;
        let id = only(results.pop().unwrap_or_default())?.take()?;

        let parcel = self.parcel(&target, event.id(), event.r#type(), event.body().to_vec())?;
        let (done, answered) = mpsc::channel();
        self.0.courier.send(parcel, move |answer| drop(done.send(answer)));
        let answer = answered.recv().expect("every attempt ends in an answer");
        self.run([self.settlement(Attempt { delivery: id, token, number: 1 }, &answer)])?;
        self.delivery(&endpoint, id)
    }

    fn delivery(&self, endpoint: &str, id: i64) -> Result<Delivery> {
        let read = Statement::new(READ).text(endpoint).number(None).number(id).number(id);
        Delivery::read(only(self.run([read.number(0).number(1)])?)?)
    }
}

impl Delivery {
    fn read(mut row: Row) -> Result<Self> {
        use DeliveryStatus::{Delivered, Failed, Pending};
        let (id, event_type, event_id) = (row.take()?, row.take()?, row.take()?);
        let number: i64 = row.take()?;
        let status =
            [Pending, Delivered].into_iter().find(|&it| it as i64 == number).unwrap_or(Failed);
        let (attempts, due_at) = (row.take()?, time(row.take()?)?);
        Ok(Self {
            id,
            event_type,
            event_id,
            status,
            attempts,
            next_attempt_at: (status == Pending).then_some(due_at),
            delivered_at: (status == Delivered).then_some(due_at),
            last_http_status: row.take()?,
            last_error: row.take()?,
            last_response: row.take()?,
            created_at: time(row.take()?)?,
        })
    }
}
