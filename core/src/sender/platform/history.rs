//! What was sent and how it went, with the two calls that add a delivery by hand.

use std::sync::mpsc;

use super::attempt::{LEASE_MS, Prepared};
use super::error::{Result, invalid};
use super::{Delivery, DeliveryStatus, Page, Sender, SenderError, envelope};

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
        Ok(self.0.outbox.history(&endpoint, status, i64::from(before) * i64::from(Page::SIZE))?)
    }

    /// Adds a new delivery of the same event, with all its attempts.
    pub fn resend(&self, account: &str, endpoint: &str, delivery: i64) -> Result<Delivery> {
        let endpoint = self.endpoint(account, endpoint)?.id;
        let id = self.0.outbox.resend(&endpoint, delivery, self.now().as_millisecond())?;
        let added = self.delivery(&endpoint, id.ok_or(SenderError::NotFound)?);
        self.0.dispatchers.wake(&[endpoint]);
        added
    }

    /// Sends the provider's test event now, whatever the endpoint's filters and even if it is
    /// paused, and returns the result. One that fails is retried like any other delivery.
    pub fn send_test(&self, account: &str, endpoint: &str) -> Result<Delivery> {
        let endpoint = self.endpoint(account, endpoint)?.id;
        let new =
            self.new_event(account, None, envelope::test_event(self.provider(), self.now())?)?;
        // The delivery is leased from the start, so that no dispatcher sends it too.
        let claimed = self.0.outbox.publish_to(&endpoint, &new, new.published_at + LEASE_MS)?;
        let claimed = claimed.ok_or(SenderError::NotFound)?;
        let id = claimed.id;
        let mut ended = [match self.prepare(claimed, new.token)? {
            Prepared::Ready(attempt, request) => {
                let (done, answered) = mpsc::channel();
                self.0.transport.send(request, move |answer| drop(done.send(answer)));
                self.settlement(attempt, &answered.recv().expect("every attempt ends in an answer"))
            }
            Prepared::Damaged(settlement) => settlement,
        }];
        self.make_storable(&mut ended)?;
        self.0.outbox.settle_and_claim(&ended, None)?;
        self.delivery(&endpoint, id)
    }

    fn delivery(&self, endpoint: &str, id: i64) -> Result<Delivery> {
        self.0.outbox.delivery(endpoint, id)?.ok_or(SenderError::NotFound)
    }
}
