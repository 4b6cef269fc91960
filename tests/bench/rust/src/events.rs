//! Makes events, stores them and drains them, for the races of the stores.

use std::cell::Cell;
use std::thread;
use std::time::Instant;

use fiscalhook::{
    Environment, Event, HandlerError, Inbox, Outcome, Provider, Receiver, StoreOptions, Timestamp,
    Verifier, WorkOptions, sign,
};
use sha2::{Digest, Sha256};

use crate::SECRET;

pub const SLOTS: usize = 16;
const CALLERS: usize = 64;
const SAMPLE_TIME: &str = "2026-10-04T15:50:12+00:00";

/// Makes copies of the sample note, each with an id of its own.
pub struct Events {
    sample: String,
    verifier: Verifier,
    made: Cell<u64>,
}

impl Events {
    pub fn like(path: &str) -> Self {
        Self {
            sample: std::fs::read_to_string(path).unwrap(),
            verifier: Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap(),
            made: Cell::new(0),
        }
    }

    /// Each is about a new note.
    pub fn take(&self, count: usize) -> Vec<Event> {
        (0..count).map(|_| self.about(&self.new_name(), 0)).collect()
    }

    /// An event of the note with this `ref`, some seconds later than the sample.
    pub fn about(&self, note: &str, seconds_later: usize) -> Event {
        let second = SAMPLE_TIME.parse::<Timestamp>().unwrap().as_second() + seconds_later as i64;
        let time = Timestamp::from_second(second).unwrap().to_string().replace('Z', "+00:00");
        let body = self
            .sample
            .replace("cb71def7-68e6-46", &self.new_name())
            .replace("\"PED-1007\"", &format!("\"{note}\""))
            .replace(SAMPLE_TIME, &time);
        self.verifier.verify(&body, sign(SECRET, &body).unwrap()).unwrap()
    }

    /// Scattered, as real ids are.
    fn new_name(&self) -> String {
        let hash = Sha256::digest(self.made.replace(self.made.get() + 1).to_be_bytes());
        format!("{:016x}", u64::from_be_bytes(hash.as_chunks().0[0]))
    }
}

pub fn put(inbox: &Inbox, event: &Event) {
    assert_eq!(inbox.put(event), Ok(Outcome::Queued));
}

/// Stores events from 64 threads, and returns the seconds for each.
pub fn put_together(inbox: &Inbox, events: &[Event]) -> f64 {
    let start = Instant::now();
    thread::scope(|scope| {
        for share in events.chunks(events.len().div_ceil(CALLERS)) {
            scope.spawn(move || share.iter().for_each(|event| put(inbox, event)));
        }
    });
    start.elapsed().as_secs_f64() / events.len() as f64
}

pub fn receiver(
    store: &str,
    handler: impl Fn(&Event) -> Result<(), HandlerError> + Send + Sync + 'static,
) -> Receiver {
    receiver_with(store, StoreOptions::default(), handler)
}

pub fn receiver_with(
    store: &str,
    options: StoreOptions,
    handler: impl Fn(&Event) -> Result<(), HandlerError> + Send + Sync + 'static,
) -> Receiver {
    let builder = Receiver::builder(Provider::EmissorNfe, store, Environment::Any);
    let mut receiver = builder.deferred(true).options(options).secrets([SECRET]).unwrap();
    receiver.on("*", handler).unwrap();
    receiver
}

/// Returns how many events were handled.
pub fn work_until_idle(receiver: &Receiver, slots: usize) -> usize {
    let options = WorkOptions::default().concurrency(slots).until_idle(true);
    fiscalhook::work(&[receiver], options).unwrap().handled as usize
}

/// Handles a backlog of a known length, and returns the seconds for each event.
pub fn drain(receiver: &Receiver, slots: usize, backlog: usize) -> f64 {
    let start = Instant::now();
    assert_eq!(work_until_idle(receiver, slots), backlog);
    start.elapsed().as_secs_f64() / backlog as f64
}
