//! A dispatcher's step: one transaction, which stores the results of the attempts that have ended
//! and claims the next deliveries. The endpoints share it, except for the suspects.

use std::time::Instant;

use super::Dispatcher;
use super::lanes::Lane;
use super::running::Message;
use super::scheduler::{Left, Slot};
use crate::sender::platform::attempt::{LEASE_MS, Prepared};
use crate::sender::platform::outbox::{Claim, Due, Wanted};
use crate::{Error, ErrorClass, Result, random};

/// Keeps a transaction short when very many endpoints are due.
const ENDPOINTS_PER_CLAIM: usize = 32;

/// More than publishing can make of an envelope. A larger body is damaged, and is never loaded.
const MAX_STORED_BODY: usize = 8 << 20;

/// A claim, with the lane for each of its endpoints.
pub(super) struct Plan {
    claim: Claim,
    lanes: Vec<Lane>,
}

impl Dispatcher<'_> {
    pub(super) fn has_work(&self) -> bool {
        let is_shared = |endpoint: &str| !self.suspects.contains(endpoint);
        self.ended.iter().any(|result| is_shared(&result.endpoint))
            || (!self.is_stopping && self.scheduler.next(is_shared).next().is_some())
            || self.next_suspect().is_some()
    }

    /// An error means that no endpoint's work can be done now.
    pub(super) fn step(&mut self) -> Result<()> {
        self.step_together()?;
        // A failed plan counts on the room that it was made for, so no other may take that.
        if self.failed_plan.is_none()
            && let Some(endpoint) = self.next_suspect().cloned()
        {
            self.step_alone(endpoint)?;
        }
        self.link.report(self.sender.now(), self.obstacle.clone());
        Ok(())
    }

    /// Draining must come to an end, so it tries no suspect twice.
    fn next_suspect(&self) -> Option<&String> {
        self.suspects.untried().or_else(|| self.suspects.due_again().filter(|_| !self.is_draining))
    }

    fn step_together(&mut self) -> Result<()> {
        let plan = match self.failed_plan.take().filter(|_| !self.is_stopping) {
            Some(mut plan) => {
                plan.claim.now = self.sender.now().as_millisecond();
                plan.claim.lease_end = plan.claim.now + LEASE_MS;
                Some(plan)
            }
            None => self.plan(|endpoint| !self.suspects.contains(endpoint))?,
        };
        let Err(error) = self.commit(None, plan.as_ref()) else {
            self.was_refused = false;
            return Ok(());
        };
        self.failed_plan = plan;
        self.require_store_up(&error)?;
        log::warn!("the dispatcher could not commit: {error}");
        // Once may be chance, such as a lost reply.
        self.was_refused = !self.was_refused;
        if !self.was_refused {
            let claimed = self.failed_plan.take().into_iter().flat_map(|it| it.claim.endpoints);
            let settled = self.ended.iter().map(|result| result.endpoint.clone());
            for endpoint in claimed.map(|wanted| wanted.endpoint).chain(settled) {
                self.suspects.add(endpoint);
            }
        }
        Ok(())
    }

    fn step_alone(&mut self, endpoint: String) -> Result<()> {
        let plan = self.plan(|other| other == endpoint)?;
        match self.commit(Some(&endpoint), plan.as_ref()) {
            Ok(()) => {
                let had_failure = self.suspects.error().is_some();
                self.suspects.remove(&endpoint);
                if had_failure && self.suspects.error().is_none() {
                    self.obstacle = None;
                }
            }
            Err(error) => {
                self.require_store_up(&error)?;
                log::error!("the deliveries of the endpoint {endpoint:?} are waiting: {error}");
                if self.suspects.failed(endpoint, error.clone()) {
                    self.obstacle = Some(error);
                }
            }
        }
        Ok(())
    }

    /// Passes the error on, unless the fault may lie in the transaction's own rows.
    fn require_store_up(&self, error: &Error) -> Result<()> {
        if error.class() != ErrorClass::Store || self.sender.0.outbox.ping().is_err() {
            return Err(error.clone());
        }
        Ok(())
    }

    fn plan(&self, is_included: impl Fn(&str) -> bool) -> Result<Option<Plan>> {
        let (endpoints, lanes): (Vec<_>, _) =
            self.scheduler.next(is_included).take(ENDPOINTS_PER_CLAIM).unzip();
        if self.is_stopping || endpoints.is_empty() {
            return Ok(None);
        }
        let now = self.sender.now().as_millisecond();
        let claim = Claim {
            endpoints,
            damaged_above: MAX_STORED_BODY,
            token: random::token()?,
            now,
            lease_end: now + LEASE_MS,
            first_lease_end: now + LEASE_MS,
        };
        Ok(Some(Plan { claim, lanes }))
    }

    /// Stores the results of one suspect, or of all that are not suspects, and carries out the plan.
    fn commit(&mut self, suspect: Option<&str>, plan: Option<&Plan>) -> Result<()> {
        let is_included = |endpoint: &str| match suspect {
            Some(suspect) => endpoint == suspect,
            None => !self.suspects.contains(endpoint),
        };
        let mut ended: Vec<_> = self.ended.extract_if(.., |it| is_included(&it.endpoint)).collect();
        if ended.is_empty() && plan.is_none() {
            return Ok(());
        }
        let stored = self.sender.make_storable(&mut ended).and_then(|()| {
            self.sender.0.outbox.settle_and_claim(&ended, plan.map(|plan| &plan.claim))
        });
        let mut due = stored.inspect_err(|_| self.ended.append(&mut ended))?;
        if !ended.is_empty() {
            self.obstacle = None;
        }

        let Some(Plan { claim, lanes }) = plan else { return Ok(()) };
        due.sort_unstable_by_key(|it| it.delivery.id);
        for (wanted, &lane) in claim.endpoints.iter().zip(lanes) {
            let own = due.extract_if(.., |it| it.delivery.endpoint == wanted.endpoint).collect();
            self.start(wanted, own, lane, claim.token);
        }
        Ok(())
    }

    /// Starts the attempts for the deliveries that an endpoint got.
    fn start(&mut self, wanted: &Wanted, due: Vec<Due>, lane: Lane, token: i64) {
        let endpoint = &wanted.endpoint;
        let mut left = match due.iter().filter_map(|it| it.too_large).max() {
            Some(size) => Left::TooLarge(size),
            None if due.len() == wanted.count => Left::PerhapsMore,
            None => Left::Nothing,
        };
        let mut started = Vec::new();
        for Due { delivery, .. } in due.into_iter().filter(|it| it.too_large.is_none()) {
            match self.sender.prepare(delivery, token) {
                Ok(Prepared::Ready(attempt, request)) => {
                    let slot = Slot { lane, body: request.body.len() };
                    let (channel, since) = (self.link.channel.clone(), Instant::now());
                    self.sender.0.transport.send(request, move |answer| {
                        let took = since.elapsed();
                        let _ = channel.send(Message::Ended { attempt, slot, answer, took });
                    });
                    started.push(slot);
                }
                Ok(Prepared::Damaged(settlement)) => self.ended.push(settlement),
                // The deliveries fall due again when their lease ends, with no attempt spent.
                Err(error) => {
                    log::error!("could not send to the endpoint {endpoint:?}: {error}");
                    self.obstacle = Some(error);
                    left = Left::Nothing;
                    break;
                }
            }
        }
        self.scheduler.served(endpoint.clone(), &started, left);
    }
}
