//! The sender, against its own HTTP client alone, and beside endpoints that hang.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use fiscalhook::internal::{Client, HeaderNames, TIME_LIMIT, signed};
use fiscalhook::sender::{EndpointSettings, Sender};
use fiscalhook::{Provider, Timestamp};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::SECRET;
use crate::race::{contender, race};
use crate::sink::Sink;
use crate::stores::{engine, one_thread};

const LAP: usize = 4096;
/// The most that the sender has in flight to one endpoint.
const IN_FLIGHT: usize = 32;
const PUBLISHERS: usize = 64;

impl Sink {
    /// The seconds for each request of a lap that `send` makes, which must arrive once each.
    fn time(&self, send: impl FnOnce()) -> f64 {
        let start = Instant::now();
        send();
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(self.arrivals.try_iter().count(), LAP);
        seconds / LAP as f64
    }
}

pub fn against_client(path: &str, store: &str) {
    let (sink, envelope) = (&Sink::start(), &envelope(path));
    let sender = &open(store, &sink.url);
    let publish = || {
        thread::scope(|scope| {
            for _ in 0..PUBLISHERS {
                scope.spawn(|| (0..LAP / PUBLISHERS).for_each(|_| publish(sender, "a", envelope)));
            }
        })
    };

    let runtime = one_thread();
    let (body, now) = (std::fs::read(path).unwrap(), Timestamp::now().as_second());
    let delivery =
        signed(HeaderNames::new(Provider::EmissorNfe, None).unwrap(), SECRET, body, now).unwrap();
    let request = Arc::new((Client::for_any_address(), sink.url.clone(), delivery));
    let post = || async {
        let caller = |request: Arc<(Client, String, fiscalhook::testing::Delivery)>| async move {
            let (client, url, delivery) = &*request;
            for _ in 0..LAP / IN_FLIGHT {
                let (body, deadline) = (delivery.body.clone(), Instant::now() + TIME_LIMIT);
                assert!(
                    client.post(url, &delivery.headers, body, deadline.into()).await.is_success()
                );
            }
        };
        let callers: JoinSet<_> = (0..IN_FLIGHT).map(|_| caller(request.clone())).collect();
        callers.join_all().await;
    };

    let contenders = vec![
        contender("client", || sink.time(|| runtime.block_on(post()))),
        contender("dispatch", || {
            publish();
            sink.time(|| sender.dispatch_until_idle().unwrap())
        }),
        contender("publish and dispatch", || {
            sink.time(|| {
                publish();
                sender.dispatch_until_idle().unwrap();
            })
        }),
    ];
    race(&format!("{} sender", engine(store)), 9, contenders);
}

/// Each lap gives the 99th percentile of the time from `publish` to a healthy endpoint.
pub fn beside_hanging(path: &str, [quiet, crowded]: [&str; 2]) {
    let (sink, envelope) = (&Sink::start(), &envelope(path));
    let senders = [quiet, crowded].map(|store| open(store, &sink.url));
    // It never accepts, so whatever connects waits out its 10 s.
    let hanging = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", hanging.local_addr().unwrap());
    for account in (0..100).map(|number| format!("hanging-{number}")) {
        senders[1].create_endpoint(&account, EndpointSettings::default().url(&url)).unwrap();
        (0..40).for_each(|_| publish(&senders[1], &account, envelope));
    }
    let p99 = |sender: &Sender| {
        let delay = |_| {
            thread::sleep(Duration::from_millis(1));
            let start = Instant::now();
            publish(sender, "a", envelope);
            sink.arrivals.recv().unwrap() - start
        };
        let mut delays: Vec<_> = (0..500).map(delay).collect();
        delays.sort();
        delays[delays.len() * 99 / 100].as_secs_f64()
    };
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        for sender in &senders {
            scope.spawn(|| sender.dispatch(&stop).unwrap());
        }
        let contenders =
            vec![contender("alone", || p99(&senders[0])), contender("beside", || p99(&senders[1]))];
        race(&format!("{} hanging", engine(quiet)), 15, contenders);
        stop.store(true, Relaxed);
        drop(hanging);
    });
}

fn open(store: &str, url: &str) -> Sender {
    let sender = Sender::builder(Provider::EmissorNfe, store).allow_loopback().open().unwrap();
    sender.create_endpoint("a", EndpointSettings::default().url(url)).unwrap();
    sender
}

fn publish(sender: &Sender, account: &str, envelope: &str) {
    assert_eq!(sender.publish(account, envelope).unwrap().deliveries, 1);
}

/// The sample less its id, so that each call makes a new event.
fn envelope(path: &str) -> String {
    let mut sample: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    sample.as_object_mut().unwrap().remove("id");
    sample.to_string()
}
