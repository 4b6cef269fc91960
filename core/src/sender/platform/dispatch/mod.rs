//! The loop that sends what is due.
//!
//! It runs on the caller's thread. The requests themselves are made on the transport's thread.

mod lanes;
mod running;
mod scheduler;
mod step;
mod suspects;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub(super) use self::running::Dispatchers;
use self::running::{Link, Message};
use self::scheduler::Scheduler;
use self::step::Plan;
use self::suspects::Suspects;
use super::Sender;
use super::outbox::Settlement;
use crate::{Error, ErrorClass, Result, db};

/// How long an ended attempt waits for its endpoint's others, so that one commit records them all.
const LINGER: Duration = Duration::from_millis(1);

/// How often to look for retries, and for events that other senders published.
const SCAN_EVERY: Duration = Duration::from_millis(100);
const SWEEP_EVERY: Duration = Duration::from_secs(60);
const OUTAGE_PAUSE: Duration = Duration::from_secs(1);

impl Sender {
    /// Sends deliveries as they fall due, until `stop` is set. It then lets the attempts in flight
    /// end, and returns. It waits out an outage of the store. That, and each failed attempt, is
    /// reported to the `log` crate.
    ///
    /// Any number of dispatchers can share a store.
    pub fn dispatch(&self, stop: &AtomicBool) -> super::Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        while !stop.load(Relaxed) {
            match dispatcher.scan_if_due().and_then(|()| dispatcher.step()) {
                Ok(()) => dispatcher.sweep_if_due(),
                Err(error) if error.class() == ErrorClass::Store => {
                    log::error!("the dispatcher is waiting: {error}");
                    dispatcher.link.report(self.now(), Some(error));
                    thread::sleep(OUTAGE_PAUSE);
                }
                Err(error) => return Err(error.into()),
            }
            dispatcher.receive_messages();
        }
        dispatcher.is_stopping = true;
        dispatcher.drain()?;
        match dispatcher.suspects.error() {
            Some(error) if !dispatcher.ended.is_empty() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Sends what is due now, waits for those attempts to end, and deletes the history that has
    /// expired. This suits cron and tests.
    pub fn dispatch_until_idle(&self) -> super::Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        dispatcher.scan_if_due()?;
        dispatcher.drain()?;
        while self.sweep()? {}
        dispatcher.suspects.error().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Fails if a running dispatcher is stuck, or cannot do any of its work.
    pub(crate) fn check_dispatchers(&self) -> Result<()> {
        self.0.dispatchers.check(self.now())
    }
}

struct Dispatcher<'a> {
    sender: &'a Sender,
    link: Arc<Link>,
    messages: mpsc::Receiver<Message>,
    scheduler: Scheduler,
    suspects: Suspects,
    /// Results that are not stored yet.
    ended: Vec<Settlement>,
    /// The claim of a step that failed. It may have committed all the same, so it is repeated.
    failed_plan: Option<Plan>,
    /// Whether the last shared transaction failed although the store was up.
    was_refused: bool,
    /// Why some work could not be done, until other work is.
    obstacle: Option<Error>,
    is_draining: bool,
    is_stopping: bool,
    next_scan: Instant,
    next_sweep: Instant,
}

impl<'a> Dispatcher<'a> {
    fn new(sender: &'a Sender) -> Self {
        let (link, messages) = sender.0.dispatchers.join(sender.now());
        Self {
            sender,
            link,
            messages,
            scheduler: Scheduler::default(),
            suspects: Suspects::default(),
            ended: Vec::new(),
            failed_plan: None,
            was_refused: false,
            obstacle: None,
            is_draining: false,
            is_stopping: false,
            next_scan: Instant::now(),
            next_sweep: Instant::now(),
        }
    }

    fn drain(&mut self) -> Result<()> {
        self.is_draining = true;
        while self.scheduler.in_flight() > 0 || self.has_work() {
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
        let mut until = if self.has_work() { Instant::now() } else { self.next_scan };
        while let Ok(message) = self.messages.recv_timeout(db::time_left(until)) {
            let pause = match message {
                Message::Due(endpoint) => {
                    self.scheduler.enqueue(endpoint);
                    Duration::ZERO
                }
                Message::Ended { attempt, slot, answer, took } => {
                    let result = self.sender.settlement(attempt, &answer);
                    self.scheduler.ended(&result.endpoint, slot, answer.is_success(), took);
                    let has_others = self.scheduler.is_sending_to(&result.endpoint);
                    self.ended.push(result);
                    if has_others { LINGER } else { Duration::ZERO }
                }
            };
            until = until.min(Instant::now() + pause);
        }
    }
}
