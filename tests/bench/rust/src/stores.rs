//! The stores, against the least that the same database can do durably.

use fiscalhook::{ClaimStatus, Dedup, Event, Inbox};
use mysql_async::prelude::Queryable;
use tokio::runtime::{self, Runtime};

use crate::events::{Events, SLOTS, drain, put, put_together, receiver};
use crate::race::{Contender, contender, race, shrunk, time_each};

const LAP: usize = 256;
/// Long enough that starting 64 threads, or a worker, is a small part of it.
const LONG_LAP: usize = 2048;
const ROUNDS: usize = 15;

/// Each drain empties what the put before it has filled, so every round starts alike.
pub fn against_bare(body: &str, store: &str) {
    let (events, inbox) = (&Events::like(body), &Inbox::new(store).unwrap());
    let worker = &receiver(store, |_| Ok(()));
    let (lap, long_lap) = (shrunk(LAP), shrunk(LONG_LAP));
    let mut insert = bare_insert(store);
    let contenders = vec![
        contender("put", || time_each(events.take(lap).iter(), |event| put(inbox, event))),
        contender("one slot", || drain(worker, 1, lap)),
        contender("put together", || put_together(inbox, &events.take(long_lap))),
        contender("slots", || drain(worker, SLOTS, long_lap)),
        inline(events, store),
        contender("bare", move || time_each(events.take(lap).iter(), &mut insert)),
    ];
    race(engine(store), ROUNDS, contenders);
}

/// Both stores come filled with finished events.
pub fn as_they_grow(body: &str, small: &str, large: &str) {
    let (events, lap) = (&Events::like(body), shrunk(4 * LAP));
    let mut contenders = Vec::new();
    for (size, store) in [("small", small), ("large", large)] {
        let (inbox, worker) = (Inbox::new(store).unwrap(), receiver(store, |_| Ok(())));
        contenders.push(contender(&format!("put {size}"), move || {
            time_each(events.take(lap).iter(), |event| put(&inbox, event))
        }));
        contenders.push(contender(&format!("slots {size}"), move || drain(&worker, SLOTS, lap)));
    }
    race(&format!("{} growth", engine(small)), 9, contenders);
}

pub fn against_round_trips(body: &str, url: &str) {
    let events = &Events::like(body);
    let mut connection = redis::Client::open(url).unwrap().get_connection().unwrap();
    let mut set = |key: &str| redis::cmd("SET").arg(key).arg(1).exec(&mut connection).unwrap();
    let lap = shrunk(LAP);
    let bare =
        move || time_each(events.take(lap).iter(), |event| (set(event.id()), set(event.id())));
    race("redis", ROUNDS, vec![contender("bare", bare), inline(events, url)]);
}

fn inline<'a>(events: &'a Events, store: &str) -> Contender<'a> {
    let dedup = Dedup::new(store).unwrap();
    contender("inline", move || {
        time_each(events.take(shrunk(LAP)).iter(), |event| {
            let claim = dedup.claim(event).unwrap();
            assert_eq!(claim.status(), ClaimStatus::Acquired);
            claim.complete().unwrap();
        })
    })
}

pub fn engine(store: &str) -> &str {
    store.split_once("://").map_or("sqlite", |(scheme, _)| scheme)
}

pub fn one_thread() -> Runtime {
    runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

pub type Insert = Box<dyn FnMut(&Event)>;

const CREATE: &str = "CREATE TABLE bare (id TEXT PRIMARY KEY, body BYTEA)";
const INSERT: &str = "INSERT INTO bare VALUES ($1, $2)";

/// A prepared insert of the id and the body, in a commit of its own.
pub fn bare_insert(store: &str) -> Insert {
    match engine(store) {
        "postgres" => bare_postgres(store),
        "mysql" => bare_mysql(store),
        _ => bare_sqlite(store),
    }
}

fn bare_postgres(url: &str) -> Insert {
    let runtime = one_thread();
    let (client, driver) =
        runtime.block_on(tokio_postgres::connect(url, tokio_postgres::NoTls)).unwrap();
    runtime.spawn(driver);
    runtime.block_on(client.batch_execute(CREATE)).unwrap();
    let insert = runtime.block_on(client.prepare(INSERT)).unwrap();
    Box::new(move |event| {
        runtime.block_on(client.execute(&insert, &[&event.id(), &event.body()])).unwrap();
    })
}

fn bare_mysql(url: &str) -> Insert {
    const CREATE: &str = "CREATE TABLE bare (id VARBINARY(64) PRIMARY KEY, body BLOB)";
    let runtime = one_thread();
    // The driver would otherwise move to the server's Unix socket, and the store uses TCP.
    let url = format!("{url}?prefer_socket=false");
    let mut connection = runtime.block_on(mysql_async::Conn::from_url(url)).unwrap();
    runtime.block_on(connection.query_drop(CREATE)).unwrap();
    let insert = runtime.block_on(connection.prep("INSERT INTO bare VALUES (?, ?)")).unwrap();
    Box::new(move |event| {
        let row = (event.id().to_owned(), event.body().to_vec());
        runtime.block_on(connection.exec_drop(&insert, row)).unwrap();
    })
}

fn bare_sqlite(path: &str) -> Insert {
    let connection = rusqlite::Connection::open(format!("{path}.bare")).unwrap();
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL").unwrap();
    connection.execute_batch(CREATE).unwrap();
    Box::new(move |event| {
        connection.prepare_cached(INSERT).unwrap().execute((event.id(), event.body())).unwrap();
    })
}
