//! The loop that sends what is due.
//!
//! It runs on the caller's thread. Each step is one transaction, which stores the results of the
//! attempts that have ended and claims the next deliveries. The requests themselves are made on the
//! transport's thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Sender;
use super::attempt::{Attempt, LEASE_MS, Prepared};
use super::outbox::{Claim, Claimed, Settlement};
use super::scheduler::Scheduler;
use crate::sender::client::Answer;
use crate::{ErrorClass, Result, db, random};

/// How long an ended attempt waits for its endpoint's others, so that one commit records them all.
const LINGER: Duration = Duration::from_millis(1);

/// How often to look for retries, and for events that other senders published.
const SCAN_EVERY: Duration = Duration::from_millis(100);
const SWEEP_EVERY: Duration = Duration::from_secs(60);
const OUTAGE_PAUSE: Duration = Duration::from_secs(1);

enum Message {
    /// This endpoint has a new delivery.
    Due(String),
    Ended(String, Attempt, Answer),
}

/// The dispatchers that are running on a sender.
#[derive(Default)]
pub(super) struct Dispatchers(Mutex<Vec<Weak<mpsc::Sender<Message>>>>);

impl Dispatchers {
    pub fn wake(&self, endpoints: &[String]) {
        self.0.lock().retain(|dispatcher| {
            let Some(channel) = dispatcher.upgrade() else { return false };
            endpoints.iter().all(|endpoint| channel.send(Message::Due(endpoint.clone())).is_ok())
        });
    }
}

impl Sender {
    /// Sends deliveries as they fall due, until `stop` is set. It then lets the attempts in flight
    /// end, and returns. It waits out an outage of the store, and reports it to the `log` crate.
    ///
    /// Any number of dispatchers can share a store.
    pub fn dispatch(&self, stop: &AtomicBool) -> super::Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        while !stop.load(Relaxed) {
            match dispatcher.scan_if_due().and_then(|()| dispatcher.step()) {
                Ok(()) => dispatcher.sweep_if_due(),
                Err(error) if error.class() == ErrorClass::Store => {
                    log::error!("the dispatcher is waiting: {error}");
                    thread::sleep(OUTAGE_PAUSE);
                }
                Err(error) => return Err(error.into()),
            }
            dispatcher.receive_messages();
        }
        dispatcher.is_stopping = true;
        Ok(dispatcher.drain()?)
    }

    /// Sends what is due now, waits for those attempts to end, and deletes the history that has
    /// expired. This suits cron and tests.
    pub fn dispatch_until_idle(&self) -> super::Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        dispatcher.scan_if_due()?;
        dispatcher.drain()?;
        while self.sweep()? {}
        Ok(())
    }
}

struct Dispatcher<'a> {
    sender: &'a Sender,
    channel: Arc<mpsc::Sender<Message>>,
    messages: mpsc::Receiver<Message>,
    scheduler: Scheduler,
    /// Results that are not stored yet.
    ended: Vec<Settlement>,
    /// The claim of a step that failed. It may have committed all the same, so it is repeated.
    failed_claim: Option<Claim>,
    is_stopping: bool,
    next_scan: Instant,
    next_sweep: Instant,
}

impl<'a> Dispatcher<'a> {
    fn new(sender: &'a Sender) -> Self {
        let (channel, messages) = mpsc::channel();
        let channel = Arc::new(channel);
        sender.0.dispatchers.0.lock().push(Arc::downgrade(&channel));
        Self {
            sender,
            channel,
            messages,
            scheduler: Scheduler::default(),
            ended: Vec::new(),
            failed_claim: None,
            is_stopping: false,
            next_scan: Instant::now(),
            next_sweep: Instant::now(),
        }
    }

    fn drain(&mut self) -> Result<()> {
        while self.scheduler.in_flight() > 0 || !self.ended.is_empty() || self.can_claim() {
            self.step()?;
            if self.scheduler.in_flight() > 0 {
                self.next_scan = Instant::now() + SCAN_EVERY;
                self.receive_messages();
            }
        }
        Ok(())
    }

    fn scan_if_due(&mut self) -> Result<()> {
        let (sender, started) = (self.sender, Instant::now());
        if started < self.next_scan {
            return Ok(());
        }
        let now = sender.now().as_millisecond();
        for endpoint in sender.0.outbox.due_endpoints(sender.provider(), now)? {
            self.scheduler.enqueue(endpoint);
        }
        // With very many endpoints waiting, scanning must not crowd out sending.
        let pause = (started.elapsed() * 5).clamp(SCAN_EVERY, Duration::from_secs(2));
        self.next_scan = Instant::now() + pause;
        Ok(())
    }

    /// A sweep that fails loses nothing, so sending goes on.
    fn sweep_if_due(&mut self) {
        if Instant::now() < self.next_sweep {
            return;
        }
        let has_more = self.sender.sweep().unwrap_or_else(|error| {
            log::error!("could not delete old deliveries: {error}");
            false
        });
        self.next_sweep = Instant::now() + if has_more { SCAN_EVERY } else { SWEEP_EVERY };
    }

    /// Takes all the messages that have come. With nothing to do, it waits for one until the next
    /// scan.
    fn receive_messages(&mut self) {
        let mut until = if self.can_claim() { Instant::now() } else { self.next_scan };
        while let Ok(message) = self.messages.recv_timeout(db::time_left(until)) {
            let pause = match message {
                Message::Due(endpoint) => {
                    self.scheduler.enqueue(endpoint);
                    Duration::ZERO
                }
                Message::Ended(endpoint, attempt, answer) => {
                    self.ended.push(self.sender.settlement(attempt, &answer));
                    self.scheduler.ended(&endpoint, answer.is_success());
                    if self.scheduler.is_sending_to(&endpoint) { LINGER } else { Duration::ZERO }
                }
            };
            until = until.min(Instant::now() + pause);
        }
    }

    fn can_claim(&self) -> bool {
        !self.is_stopping && self.scheduler.next().next().is_some()
    }

    fn step(&mut self) -> Result<()> {
        self.sender.make_storable(&mut self.ended)?;
        let claim = self.next_claim()?;
        if claim.is_none() && self.ended.is_empty() {
            return Ok(());
        }
        let mut claimed = match self.sender.0.outbox.settle_and_claim(&self.ended, claim.as_ref()) {
            Ok(claimed) => claimed,
            Err(error) => {
                self.failed_claim = claim;
                return Err(error);
            }
        };
        self.ended.clear();

        let Some(Claim { endpoints, token, .. }) = claim else { return Ok(()) };
        claimed.sort_unstable_by_key(|delivery| delivery.id);
        for (endpoint, limit) in endpoints {
            let deliveries = claimed.extract_if(.., |it| it.endpoint == endpoint).collect();
            self.start(endpoint, deliveries, limit, token);
        }
        Ok(())
    }

    fn next_claim(&mut self) -> Result<Option<Claim>> {
        if !self.can_claim() {
            return Ok(None);
        }
        let now = self.sender.now().as_millisecond();
        let lease_end = now + LEASE_MS;
        Ok(Some(match self.failed_claim.take() {
            Some(failed) => Claim { now, lease_end, ..failed },
            None => Claim {
                endpoints: self.scheduler.next().collect(),
                token: random::token()?,
                now,
                lease_end,
                first_lease_end: lease_end,
            },
        }))
    }

    /// Starts the attempts for the deliveries that an endpoint got, out of the `limit` asked for.
    fn start(&mut self, endpoint: String, deliveries: Vec<Claimed>, limit: usize, token: i64) {
        let (mut started, mut may_have_more) = (0, deliveries.len() == limit);
        for delivery in deliveries {
            match self.sender.prepare(delivery, token) {
                Ok(Prepared::Ready(attempt, request)) => {
                    let (channel, endpoint) = (Arc::clone(&self.channel), endpoint.clone());
                    self.sender.0.transport.send(request, move |answer| {
                        let _ = channel.send(Message::Ended(endpoint, attempt, answer));
                    });
                    started += 1;
                }
                Ok(Prepared::Damaged(settlement)) => self.ended.push(settlement),
                // The deliveries fall due again when their lease ends, with no attempt spent.
                Err(error) => {
                    log::error!("could not send to the endpoint {endpoint}: {error}");
                    may_have_more = false;
                    break;
                }
            }
        }
        self.scheduler.served(endpoint, started, may_have_more);
    }
}
