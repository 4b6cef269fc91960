//! The loop that sends what is due.
//!
//! It runs on the caller's thread, and each turn is one transaction: it settles the attempts that
//! have ended and claims the next ones. The attempts themselves run on the courier's thread.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Sender;
use super::queue::Attempt;
use crate::db::script::Statement;
use crate::random;
use crate::sender::client::Answer;
use crate::{ErrorClass, Result, db};

/// Under the usual limit of 1,024 open files.
pub(super) const MAX_IN_FLIGHT: usize = 768;

/// An endpoint's share of those starts small, grows with each success and is lost on a failure. So
/// a hanging endpoint holds few, and a healthy one is not slowed.
const FIRST_SHARE: usize = 4;
const MAX_SHARE: usize = 32;

/// Keeps a turn short when very many endpoints are due.
const ENDPOINTS_PER_TURN: usize = 32;

/// How long an ended attempt waits for its endpoint's others, so that one commit records them all.
const LINGER: Duration = Duration::from_millis(1);

/// How often to look for retries and for other processes' events. This process's need no looking.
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
            let Some(inbox) = dispatcher.upgrade() else { return false };
            endpoints.iter().all(|endpoint| inbox.send(Message::Due(endpoint.clone())).is_ok())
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
            match dispatcher.look().and_then(|()| dispatcher.turn()) {
                Err(error) if error.class() == ErrorClass::Store => {
                    log::error!("the dispatcher is waiting: {error}");
                    thread::sleep(OUTAGE_PAUSE);
                }
                turn => turn?,
            }
            dispatcher.listen();
        }
        dispatcher.claiming = false;
        Ok(dispatcher.drain()?)
    }

    /// Sends what is due now, and returns once those attempts have ended. This suits cron and tests.
    pub fn dispatch_until_idle(&self) -> super::Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        dispatcher.look()?;
        Ok(dispatcher.drain()?)
    }
}

struct Dispatcher<'a> {
    sender: &'a Sender,
    inbox: Arc<mpsc::Sender<Message>>,
    messages: mpsc::Receiver<Message>,
    /// The endpoints that have attempts in flight, or may have deliveries due.
    lanes: HashMap<String, Lane>,
    /// Those that may have deliveries due, in the order of their turns.
    line: VecDeque<String>,
    in_flight: usize,
    unsettled: Vec<Statement>,
    claiming: bool,
    next_scan: Instant,
    next_sweep: Instant,
}

struct Lane {
    in_flight: usize,
    share: usize,
    in_line: bool,
}

impl Lane {
    fn room(&self) -> usize {
        self.share.saturating_sub(self.in_flight)
    }
}

impl<'a> Dispatcher<'a> {
    fn new(sender: &'a Sender) -> Self {
        let (inbox, messages) = mpsc::channel();
        let inbox = Arc::new(inbox);
        sender.0.dispatchers.0.lock().push(Arc::downgrade(&inbox));
        Self {
            sender,
            inbox,
            messages,
            lanes: HashMap::new(),
            line: VecDeque::new(),
            in_flight: 0,
            unsettled: Vec::new(),
            claiming: true,
            next_scan: Instant::now(),
            next_sweep: Instant::now(),
        }
    }

    fn drain(&mut self) -> Result<()> {
        while self.in_flight > 0 || !self.unsettled.is_empty() || self.can_claim() {
            self.turn()?;
            if self.in_flight > 0 {
                self.next_scan = Instant::now() + SCAN_EVERY;
                self.listen();
            }
        }
        Ok(())
    }

    /// Asks the store what is due, and sweeps it, when it is time to.
    fn look(&mut self) -> Result<()> {
        let started = Instant::now();
        if started < self.next_scan {
            return Ok(());
        }
        self.sender.due_endpoints()?.into_iter().for_each(|endpoint| self.queue_up(endpoint));
        // With very many endpoints waiting, looking must not crowd out sending.
        let pause = (started.elapsed() * 5).clamp(SCAN_EVERY, Duration::from_secs(2));
        self.next_scan = Instant::now() + pause;
        if started >= self.next_sweep && !self.sender.sweep()? {
            self.next_sweep = started + SWEEP_EVERY;
        }
        Ok(())
    }

    /// Takes in all the news, and waits for some if there is nothing to do.
    fn listen(&mut self) {
        let mut until = if self.can_claim() { Instant::now() } else { self.next_scan };
        while let Ok(message) = self.messages.recv_timeout(db::time_left(until)) {
            let pause = match message {
                Message::Due(endpoint) => {
                    self.queue_up(endpoint);
                    Duration::ZERO
                }
                Message::Ended(endpoint, attempt, answer) => {
                    self.ended(&endpoint, attempt, &answer);
                    let more = self.lanes.get(&endpoint).is_some_and(|lane| lane.in_flight > 0);
                    if more { LINGER } else { Duration::ZERO }
                }
            };
            until = until.min(Instant::now() + pause);
        }
    }

    fn queue_up(&mut self, endpoint: String) {
        let new = Lane { in_flight: 0, share: FIRST_SHARE, in_line: false };
        let lane = self.lanes.entry(endpoint.clone()).or_insert(new);
        if !std::mem::replace(&mut lane.in_line, true) {
            self.line.push_back(endpoint);
        }
    }

    fn ended(&mut self, endpoint: &str, attempt: Attempt, answer: &Answer) {
        self.unsettled.push(self.sender.settlement(attempt, answer));
        self.in_flight -= 1;
        self.change_lane(endpoint, |lane| {
            lane.in_flight -= 1;
            lane.share =
                if answer.is_success() { MAX_SHARE.min(lane.share + 1) } else { FIRST_SHARE };
        });
    }

    fn change_lane(&mut self, endpoint: &str, change: impl FnOnce(&mut Lane)) {
        let lane = self.lanes.get_mut(endpoint).expect("a lane stays while it is in use");
        change(lane);
        if lane.in_flight == 0 && !lane.in_line {
            self.lanes.remove(endpoint);
        }
    }

    fn can_claim(&self) -> bool {
        self.claiming
            && self.in_flight < MAX_IN_FLIGHT
            && self.line.iter().any(|endpoint| self.lanes[endpoint].room() > 0)
    }

    /// The endpoints whose turn it is, and how many deliveries each may claim.
    fn next_in_line(&self) -> Vec<(String, usize)> {
        let mut left = if self.claiming { MAX_IN_FLIGHT - self.in_flight } else { 0 };
        let shares = self.line.iter().filter_map(|endpoint| {
            let most = self.lanes[endpoint].room().min(left);
            left -= most;
            (most > 0).then(|| (endpoint.clone(), most))
        });
        shares.take(ENDPOINTS_PER_TURN).collect()
    }

    fn turn(&mut self) -> Result<()> {
        let (sender, turns, token) = (self.sender, self.next_in_line(), random::token()?);
        let claims: Vec<_> = turns
            .iter()
            .flat_map(|(endpoint, most)| sender.claim(endpoint, *most, token))
            .collect();
        let script: Vec<_> = self.unsettled.iter().chain(&claims).collect();
        if script.is_empty() {
            return Ok(());
        }
        let results = sender.0.database.run(&script, db::deadline())?;
        let mut results = results.into_iter().skip(std::mem::take(&mut self.unsettled).len());

        self.line.retain(|endpoint| !turns.iter().any(|(served, _)| served == endpoint));
        for (endpoint, most) in turns {
            let rows = [(); 3].map(|()| results.next().unwrap_or_default());
            // An unreadable secret spends no attempt: its deliveries come back after their lease.
            let claimed = sender.claimed(&endpoint, token, rows).unwrap_or_else(|error| {
                log::error!("could not send to the endpoint {endpoint}: {error}");
                Vec::new()
            });
            let may_have_more = claimed.len() == most;
            self.in_flight += claimed.len();
            self.change_lane(&endpoint, |lane| {
                lane.in_flight += claimed.len();
                lane.in_line = may_have_more;
            });
            for (attempt, parcel) in claimed {
                let (inbox, endpoint) = (Arc::clone(&self.inbox), endpoint.clone());
                let ended =
                    move |answer| drop(inbox.send(Message::Ended(endpoint, attempt, answer)));
                sender.0.courier.send(parcel, ended);
            }
            self.line.extend(may_have_more.then_some(endpoint));
        }
        Ok(())
    }
}
