//! The stores, against the least that the same database can do durably.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use fiscalhook::{
    ClaimStatus, Dedup, Environment, Event, Inbox, Outcome, Provider, Receiver, Verifier, sign,
};
use sha2::{Digest, Sha256};

use crate::SECRET;
use crate::race::{Contender, contender, race, time_each};

const LAP: usize = 256;
const CALLERS: usize = 64;
const ROUNDS: usize = 15;

/// Makes copies of the sample note, each with an id and a `ref` of its own.
struct Events {
    sample: String,
    made: Cell<u64>,
}

impl Events {
    fn like(path: &str) -> Self {
        Self { sample: std::fs::read_to_string(path).unwrap(), made: Cell::new(0) }
    }

    fn take(&self, count: usize) -> Vec<Event> {
        let verifier = Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap();
        let make = |_| {
            // Scattered, as real ids are.
            let hash = Sha256::digest(self.made.replace(self.made.get() + 1).to_be_bytes());
            let name = format!("{:016x}", u64::from_be_bytes(hash.as_chunks().0[0]));
            let body = self
                .sample
                .replace("cb71def7-68e6-46", &name)
                .replace("\"PED-1007\"", &format!("\"{name}\""));
            verifier.verify(&body, sign(SECRET, &body).unwrap()).unwrap()
        };
        (0..count).map(make).collect()
    }
}

pub fn against_bare(body: &str, store: &str) {
    let events = &Events::like(body);
    let (name, mut insert) = bare_insert(store);
    let mut contenders = ours(events, store, "");
    contenders.push(contender("bare", move || time_each(events.take(LAP).iter(), &mut insert)));
    race(name, ROUNDS, contenders);
}

/// Each store comes filled, and is named by how many events it holds.
pub fn as_they_grow(body: &str, names_and_stores: &[&str]) {
    let events = &Events::like(body);
    let (pairs, _) = names_and_stores.as_chunks();
    let contenders =
        pairs.iter().flat_map(|[name, store]| ours(events, store, &format!(" {name}")));
    race(&format!("{} growth", engine(pairs[0][1])), 7, contenders.collect());
}

pub fn against_round_trips(body: &str, url: &str) {
    let events = &Events::like(body);
    let mut connection = redis::Client::open(url).unwrap().get_connection().unwrap();
    let mut set = |key: &str| redis::cmd("SET").arg(key).arg(1).exec(&mut connection).unwrap();
    let bare =
        move || time_each(events.take(LAP).iter(), |event| (set(event.id()), set(event.id())));
    race("redis", ROUNDS, vec![contender("bare", bare), inline(events, url, "")]);
}

/// The two drains empty what the two kinds of put have filled, so every round starts alike.
fn ours<'a>(events: &'a Events, store: &str, suffix: &str) -> Vec<Contender<'a>> {
    let [alone, shared, polled] = [(); 3].map(|()| Inbox::new(store).unwrap());
    let put = |inbox: &Inbox, event: &Event| assert_eq!(inbox.put(event), Ok(Outcome::Queued));
    let together = move || {
        let batch = events.take(4 * LAP);
        let start = Instant::now();
        thread::scope(|scope| {
            for share in batch.chunks(batch.len() / CALLERS) {
                scope.spawn(|| share.iter().for_each(|event| put(&shared, event)));
            }
        });
        start.elapsed().as_secs_f64() / batch.len() as f64
    };
    vec![
        contender(&format!("put{suffix}"), move || {
            time_each(events.take(LAP).iter(), |event| put(&alone, event))
        }),
        contender(&format!("put together{suffix}"), together),
        contender(&format!("next{suffix}"), move || {
            time_each(0..LAP, |_| polled.next().unwrap().unwrap().complete().unwrap())
        }),
        drain(store, suffix, 4 * LAP),
        inline(events, store, suffix),
    ]
}

fn drain<'a>(store: &str, suffix: &str, backlog: usize) -> Contender<'a> {
    let builder = Receiver::builder(Provider::EmissorNfe, store, Environment::Any);
    let mut worker = builder.deferred(true).secrets([SECRET]).unwrap();
    let handled = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&handled);
    let count = move |_: &Event| {
        counter.fetch_add(1, Relaxed);
        Ok(())
    };
    worker.on("*", count).unwrap();
    contender(&format!("drain{suffix}"), move || {
        let seconds = time_each(0..1, |_| worker.work_until_idle().unwrap());
        assert_eq!(handled.swap(0, Relaxed), backlog);
        seconds / backlog as f64
    })
}

fn inline<'a>(events: &'a Events, store: &str, suffix: &str) -> Contender<'a> {
    let dedup = Dedup::new(store).unwrap();
    contender(&format!("inline{suffix}"), move || {
        time_each(events.take(LAP).iter(), |event| {
            let claim = dedup.claim(event).unwrap();
            assert_eq!(claim.status(), ClaimStatus::Acquired);
            claim.complete().unwrap();
        })
    })
}

pub fn engine(store: &str) -> &'static str {
    if store.starts_with("postgres://") { "postgres" } else { "sqlite" }
}

type Insert = Box<dyn FnMut(&Event)>;

/// A prepared insert of the id and the body, in a commit of its own.
fn bare_insert(store: &str) -> (&'static str, Insert) {
    const CREATE: &str = "CREATE TABLE bare (id TEXT PRIMARY KEY, body BYTEA)";
    const INSERT: &str = "INSERT INTO bare VALUES ($1, $2)";
    let insert: Insert = if engine(store) == "postgres" {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, driver) =
            runtime.block_on(tokio_postgres::connect(store, tokio_postgres::NoTls)).unwrap();
        runtime.spawn(driver);
        runtime.block_on(client.batch_execute(CREATE)).unwrap();
        let insert = runtime.block_on(client.prepare(INSERT)).unwrap();
        Box::new(move |event| {
            runtime.block_on(client.execute(&insert, &[&event.id(), &event.body()])).unwrap();
        })
    } else {
        let connection = rusqlite::Connection::open(format!("{store}.bare")).unwrap();
        connection
            .execute_batch(&format!(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; {CREATE}"
            ))
            .unwrap();
        Box::new(move |event| {
            connection.prepare_cached(INSERT).unwrap().execute((event.id(), event.body())).unwrap();
        })
    };
    (engine(store), insert)
}
