//! An empty outbox, and a clock that moves only when told.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use fiscalhook::sender::DeliveryStatus::Delivered;
use fiscalhook::sender::{Delivery, EndpointSettings, Sender, SenderBuilder, SenderError};
use fiscalhook::{Provider, Timestamp};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{postgres_database, psql, server, unique_name};

pub const ACCOUNT: &str = "shop";
pub const START: i64 = 1_791_129_012;
pub const MONTH: i64 = 30 * 86_400;

/// For an endpoint that is never dispatched to.
pub const UNUSED_URL: &str = "http://127.0.0.1:9/hooks";

pub struct Store {
    pub location: String,
    now: Arc<AtomicI64>,
    _directory: TempDir,
}

impl Store {
    pub fn sqlite() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let location = directory.path().join("outbox.db").to_str().unwrap().to_owned();
        Self { location, now: Arc::new(START.into()), _directory: directory }
    }

    pub fn postgres() -> Self {
        Self { location: postgres_database(), ..Self::sqlite() }
    }

    pub fn postgres_in(encoding: &str) -> Self {
        let (url, name) = (server("FISCALHOOK_TEST_POSTGRES"), unique_name());
        psql(&url, &format!("CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0"));
        Self { location: format!("{}/{name}", url.rsplit_once('/').unwrap().0), ..Self::sqlite() }
    }

    pub fn is_postgres(&self) -> bool {
        self.location.starts_with("postgres")
    }

    pub fn connect_to_sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(&self.location).unwrap()
    }

    pub fn execute(&self, sql: &str) {
        if self.is_postgres() {
            psql(&self.location, sql);
        } else {
            self.connect_to_sqlite().execute_batch(sql).unwrap();
        }
    }

    /// Makes the store refuse to update the deliveries for which the condition holds.
    pub fn refuse_updates(&self, condition: &str) {
        let trigger = format!(
            "CREATE TRIGGER refuse BEFORE UPDATE ON fiscalhook_deliveries FOR EACH ROW WHEN ({condition})"
        );
        self.execute(&if self.is_postgres() {
            format!(
                "CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN RAISE ''refused''; END'; {trigger} EXECUTE FUNCTION refuse()"
            )
        } else {
            format!("{trigger} BEGIN SELECT RAISE(ABORT, 'refused'); END")
        });
    }

    pub fn allow_updates(&self) {
        let table = if self.is_postgres() { "ON fiscalhook_deliveries" } else { "" };
        self.execute(&format!("DROP TRIGGER refuse {table}"));
    }

    pub fn count(&self, table: &str) -> u32 {
        let sql = format!("SELECT count(*) FROM fiscalhook_{table}");
        if self.is_postgres() {
            psql(&self.location, &sql).parse().unwrap()
        } else {
            self.connect_to_sqlite().query_row(&sql, [], |row| row.get(0)).unwrap()
        }
    }

    /// It asks no name server. On PostgreSQL each call has its own URL, and so its own connections,
    /// as another process would.
    pub fn builder(&self, provider: Provider) -> SenderBuilder {
        let mut location = self.location.clone();
        if self.is_postgres() {
            location += &format!("?application_name={}", unique_name());
        }
        let now = Arc::clone(&self.now);
        Sender::builder(provider, &location)
            .clock(move || Timestamp::from_second(now.load(SeqCst)).unwrap())
            .resolver(|_| Ok(Vec::new()))
    }

    pub fn sender_for(&self, provider: Provider) -> Sender {
        self.builder(provider).allow_loopback().open().unwrap()
    }

    pub fn sender(&self) -> Sender {
        self.sender_for(Provider::EmissorNfe)
    }

    pub fn set_clock(&self, seconds_from_start: i64) {
        self.now.store(START + seconds_from_start, SeqCst);
    }
}

pub fn at(url: &str) -> EndpointSettings {
    EndpointSettings::default().url(url)
}

/// Creates an endpoint, and returns its id.
pub fn create(sender: &Sender, settings: EndpointSettings) -> String {
    sender.create_endpoint(ACCOUNT, settings).unwrap().0.id
}

/// Publishes an authorized note, and returns its id.
pub fn publish(sender: &Sender) -> String {
    let envelope = match sender.provider() {
        Provider::Emitza => json!({"event": "nfe.authorized", "data": {}}),
        _ => json!({"evento": "nfe.autorizada", "dados": {}}),
    };
    sender.publish(ACCOUNT, &envelope.to_string()).unwrap().id
}

pub fn history(sender: &Sender, endpoint: &str) -> Vec<Delivery> {
    sender.deliveries(ACCOUNT, endpoint, None, 1).unwrap().deliveries
}

pub fn delivered(sender: &Sender, endpoint: &str) -> u64 {
    sender.deliveries(ACCOUNT, endpoint, Some(Delivered), 1).unwrap().total
}

#[track_caller]
pub fn assert_refused(result: Result<impl Debug, SenderError>, name: &str, mentions: &str) {
    match result {
        Err(SenderError::Invalid { field, reason, .. }) if field == name => {
            assert!(reason.contains(mentions), "{reason}");
        }
        other => panic!("expected a refusal of {name} for {mentions:?}, got {other:?}"),
    }
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Runs `work` while each sender dispatches on a thread of its own.
pub fn while_dispatching(senders: &[&Sender], work: impl FnOnce()) {
    struct OnExit<'a>(&'a AtomicBool);
    impl Drop for OnExit<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let _also_on_panic = OnExit(&stop);
        for sender in senders {
            scope.spawn(|| sender.dispatch(&stop).unwrap());
        }
        work();
    });
}
