//! A delivery's life in the store: found, claimed, settled, and at last swept.

use zeroize::Zeroizing;

use super::courier::Parcel;
use super::{DeliveryStatus, Sender};
use crate::db::script::{Row, Statement};
use crate::sender::client::Answer;
use crate::{Result, RetrySchedule};

/// In milliseconds. It covers an attempt's 10 s and a store call of 3 s on either side, with room
/// for clocks that differ a little. A killed dispatcher's deliveries wait this long.
pub(super) const LEASE: i64 = 20_000;

const HISTORY: i64 = 30 * 86_400_000;
const SWEEP_SIZE: usize = 1000;

/// Steps from each endpoint that has pending deliveries to the next, so a backlog costs one look-up.
const DUE_ENDPOINTS: &str = "
    WITH RECURSIVE waiting (endpoint) AS (
        SELECT (SELECT endpoint FROM fiscalhook_deliveries WHERE status = 0
                ORDER BY endpoint, due_at LIMIT 1)
        UNION ALL
        SELECT (SELECT endpoint FROM fiscalhook_deliveries
                WHERE status = 0 AND endpoint > waiting.endpoint ORDER BY endpoint, due_at LIMIT 1)
        FROM waiting WHERE endpoint IS NOT NULL)
    SELECT endpoint FROM waiting
    WHERE (SELECT due_at FROM fiscalhook_deliveries
           WHERE status = 0 AND endpoint = waiting.endpoint ORDER BY due_at LIMIT 1) <= ?2
      AND (SELECT active FROM fiscalhook_endpoints WHERE id = waiting.endpoint AND provider = ?1) = 1";

const CLAIM: &str = "
    WITH due AS MATERIALIZED (
        SELECT id FROM fiscalhook_deliveries
        WHERE endpoint = ?1 AND status = 0 AND due_at <= ?2
          AND (SELECT active FROM fiscalhook_endpoints WHERE id = ?1) = 1
        ORDER BY due_at, id LIMIT ?3 /*pg FOR UPDATE SKIP LOCKED pg*/)
    UPDATE fiscalhook_deliveries SET token = ?4, due_at = ?5 WHERE id IN (SELECT id FROM due)";

/// Takes the parameters of [`CLAIM`] less the time, and reads what it leased. With `=` in place of
/// `BETWEEN`, the order would be by id alone, which other indexes have.
const CLAIMED: &str = "
    SELECT d.id, d.attempts, o.id, o.type, o.body
    FROM fiscalhook_deliveries AS d JOIN fiscalhook_outbox AS o ON o.position = d.event
    WHERE d.endpoint = ?1 AND d.status = 0 AND d.token = ?3 AND d.due_at BETWEEN ?4 AND ?4
    ORDER BY d.due_at, d.id LIMIT ?2";

const TARGET: &str = "SELECT url, secret FROM fiscalhook_endpoints WHERE id = ?1";

/// A dispatcher whose lease was taken over no longer has the token, and changes nothing.
const SETTLE: &str = "
    UPDATE fiscalhook_deliveries SET token = 0, attempts = ?3, status = ?4, due_at = ?5,
        last_status = ?6, last_error = ?7, last_response = ?8 /*pg FROM {repeats} pg*/
    WHERE id = ?1 AND token = ?2";

const SWEEPS: [&str; 2] = [
    "DELETE FROM fiscalhook_deliveries WHERE id IN (
         SELECT id FROM fiscalhook_deliveries WHERE status > 0 AND due_at <= ?1
         LIMIT ?2 /*pg FOR UPDATE SKIP LOCKED pg*/)
     RETURNING id",
    "DELETE FROM fiscalhook_outbox WHERE position IN (
         SELECT position FROM fiscalhook_outbox AS o WHERE published_at <= ?1
           AND (SELECT id FROM fiscalhook_deliveries WHERE event = o.position LIMIT 1) IS NULL
         LIMIT ?2 /*pg FOR UPDATE SKIP LOCKED pg*/)
     RETURNING position",
];

/// The right to make one attempt. It counts only once it is settled, so a crash spends none.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub delivery: i64,
    pub token: i64,
    /// From 1.
    pub number: u32,
}

/// An endpoint as it was when its deliveries were claimed.
pub(super) struct Target {
    url: String,
    secret: Zeroizing<String>,
}

impl Sender {
    pub(super) fn due_endpoints(&self) -> Result<Vec<String>> {
        let statement = Statement::new(DUE_ENDPOINTS).text(self.provider().as_str());
        let rows = self.run([statement.number(self.now().as_millisecond())])?;
        rows.into_iter().map(|mut row| row.take()).collect()
    }

    /// Leases up to `most` of an endpoint's due deliveries. [`Self::claimed`] reads the result.
    pub(super) fn claim(&self, endpoint: &str, most: usize, token: i64) -> [Statement; 3] {
        let now = self.now().as_millisecond();
        let lease = |it: Statement| it.number(most as i64).number(token).number(now + LEASE);
        let [claim, read] = [CLAIM, CLAIMED].map(|sql| Statement::new(sql).text(endpoint));
        [lease(claim.number(now)), lease(read), Self::target(endpoint)]
    }

    pub(super) fn claimed(
        &self,
        endpoint: &str,
        token: i64,
        [_, deliveries, mut target]: [Vec<Row>; 3],
    ) -> Result<Vec<(Attempt, Parcel)>> {
        let Some(target) = target.pop() else { return Ok(Vec::new()) };
        let target = self.read_target(endpoint, target)?;
        let read = |mut row: Row| {
            let attempt = Attempt { delivery: row.take()?, token, number: row.take::<u32>()? + 1 };
            let (id, event_type): (String, String) = (row.take()?, row.take()?);
            Ok((attempt, self.parcel(&target, &id, &event_type, row.take()?)?))
        };
        deliveries.into_iter().map(read).collect()
    }

    pub(super) fn target(endpoint: &str) -> Statement {
        Statement::new(TARGET).text(endpoint)
    }

    pub(super) fn read_target(&self, endpoint: &str, mut row: Row) -> Result<Target> {
        Ok(Target {
            url: row.take()?,
            secret: self.0.vault.open(endpoint, &row.take::<Vec<u8>>()?)?,
        })
    }

    /// Signs a body afresh.
    pub(super) fn parcel(
        &self,
        to: &Target,
        id: &str,
        event_type: &str,
        body: Vec<u8>,
    ) -> Result<Parcel> {
        let now = self.now().as_second();
        let headers = self.provider().request_headers(id, event_type, &to.secret, &body, now)?;
        Ok(Parcel { url: to.url.clone(), headers, body })
    }

    /// Records how an attempt ended, and when the next is due.
    pub(super) fn settlement(&self, attempt: Attempt, answer: &Answer) -> Statement {
        let delay = RetrySchedule::new(self.provider()).delay_after(attempt.number).ok().flatten();
        let (status, wait) = match delay {
            _ if answer.is_success() => (DeliveryStatus::Delivered, 0),
            Some(delay) => (DeliveryStatus::Pending, delay.div_f64(self.0.time_scale).as_millis()),
            None => (DeliveryStatus::Failed, 0),
        };
        let error = answer.error.clone().or_else(|| match answer.status? {
            200..300 => None,
            status @ 300..400 => Some(format!("HTTP {status}: redirects are not followed")),
            status => Some(format!("HTTP {status}")),
        });
        // PostgreSQL's text cannot hold NUL.
        let storable = |text: &str| text.replace('\0', "\u{fffd}");
        let response = answer.status.map(|_| storable(&String::from_utf8_lossy(&answer.body)));
        Statement::new(SETTLE)
            .number(attempt.delivery)
            .number(attempt.token)
            .number(i64::from(attempt.number))
            .number(status as i64)
            .number(self.now().as_millisecond() + wait as i64)
            .number(answer.status.map(i64::from))
            .text(error.as_deref().map(storable).as_deref())
            .text(response.as_deref())
    }

    /// Deletes some of what is past its 30 days, and says whether there may be more.
    pub(super) fn sweep(&self) -> Result<bool> {
        let before = self.now().as_millisecond() - HISTORY;
        let sweeps = SWEEPS.map(|sql| Statement::new(sql).number(before).number(SWEEP_SIZE as i64));
        let deleted = self.0.database.run(&sweeps.each_ref(), crate::db::deadline())?;
        Ok(deleted.iter().any(|rows| rows.len() == SWEEP_SIZE))
    }
}
