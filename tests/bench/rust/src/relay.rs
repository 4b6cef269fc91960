//! The relay, as a process, against a bare commit.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, io, thread};

use fiscalhook::Event;
use fiscalhook::internal::{Client, TIME_LIMIT};
use tokio::task::JoinSet;

use crate::SECRET;
use crate::events::Events;
use crate::race::{contender, race, shrunk, time_each};
use crate::sink::Sink;
use crate::stores::{bare_insert, one_thread};

const SENDERS: usize = 64;
const EVENTS_EACH: usize = 64;

/// A lap ends when every event has been acknowledged and has reached the app.
pub fn against_bare(body: &str, store: &str, command: &str) {
    let (events, app, runtime) = (Events::like(body), Sink::start(), one_thread());
    let mut relay = Command::new(command)
        .args(["relay", "--provider=emissornfe", "--environment=any", "--listen=0", "--metrics=0"])
        .args(["--store", store, "--forward", &app.url])
        .envs([("FISCALHOOK_SECRET", SECRET), ("FISCALHOOK_FORWARD_SECRET", "whsec_YmVuY2htYXJr")])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(relay.stderr.take().unwrap());
    let listening =
        |line: io::Result<String>| Some(line.ok()?.split_once("listening on ")?.1.into());
    let url: String = (&mut log).lines().find_map(listening).unwrap();
    thread::spawn(move || io::copy(&mut log, &mut io::stderr()));

    let (client, each) = (Client::for_any_address(), shrunk(EVENTS_EACH));
    let lap = || {
        let shares = Vec::from_iter((0..SENDERS).map(|_| events.take(each)));
        let start = Instant::now();
        runtime.block_on(async {
            let senders = shares.into_iter().map(|it| send(client.clone(), url.clone(), it));
            JoinSet::from_iter(senders).join_all().await
        });
        let last = app.arrivals.iter().nth(SENDERS * each - 1).unwrap();
        (last - start).as_secs_f64() / (SENDERS * each) as f64
    };
    let mut insert = bare_insert(store);
    let bare = || time_each(events.take(shrunk(1024)).iter(), &mut insert);
    race("relay", 9, vec![contender("relay", lap), contender("bare", bare)]);

    let status = fs::read_to_string(format!("/proc/{}/status", relay.id())).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!(r#"{{"race": "relay peak kB", "seconds": {}}}"#, peak.unwrap());
    relay.kill().and_then(|()| relay.wait()).unwrap();
}

async fn send(client: Client, url: String, events: Vec<Event>) {
    for event in events {
        let headers = [("X-Webhook-Signature", fiscalhook::sign(SECRET, event.body()).unwrap())];
        let deadline = Instant::now() + TIME_LIMIT;
        let answer = client.post(&url, &headers, event.body().to_vec(), deadline.into()).await;
        assert_eq!(answer.body, br#"{"outcome":"queued"}"#);
    }
}
