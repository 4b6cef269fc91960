//! An empty store, and events to put in it.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, LazyLock};
use std::time::Duration;
use std::{fs, thread};

use fiscalhook::{
    Claim, ClaimStatus, Dedup, Entry, Environment, ErrorCode, Event, Filter, HandlerError, Inbox,
    Provider, Receiver, ReceiverBuilder, Result, StoreOptions, Timestamp, Verifier, testing,
};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::support;

pub const SECRET: &str = "whsec_stores";

/// Leases run on the store's own clock, so a test ends one by making it this brief and waiting.
pub const BRIEF: Duration = Duration::from_millis(1);

pub fn outlast_brief() {
    thread::sleep(Duration::from_millis(30));
}

pub struct Store {
    pub location: String,
    pub options: StoreOptions,
    _directory: Option<TempDir>,
}

impl Store {
    pub fn sqlite() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let location = directory.path().join("hooks.db").to_str().unwrap().to_owned();
        Self { _directory: Some(directory), ..Self::at(location) }
    }

    pub fn postgres() -> Self {
        static DATABASE: LazyLock<String> = LazyLock::new(support::postgres_database);
        Self::at(DATABASE.clone())
    }

    pub fn mysql() -> Self {
        static DATABASE: LazyLock<String> = LazyLock::new(support::mysql_database);
        Self::at(DATABASE.clone())
    }

    pub fn redis() -> Self {
        Self::at(support::server("FISCALHOOK_TEST_REDIS"))
    }

    pub fn at(location: String) -> Self {
        let options = StoreOptions::default().namespace(support::unique_name());
        Self { location, options, _directory: None }
    }

    /// The same store, under changed options.
    pub fn with(&self, change: impl FnOnce(StoreOptions) -> StoreOptions) -> Self {
        Self { options: change(self.options.clone()), ..Self::at(self.location.clone()) }
    }

    /// A process shares one handle for each address. So each call spells the address in a new way,
    /// and gets connections of its own, as another process would.
    fn another_spelling(&self) -> String {
        if self.is_postgres() || self.is_mysql() {
            let mark = if self.location.contains('?') { '&' } else { '?' };
            let option = if self.is_mysql() { "program_name" } else { "application_name" };
            return format!("{}{mark}{option}={}", self.location, support::unique_name());
        }
        let path = Path::new(&self.location);
        let Some(directory) = path.parent().filter(|it| it.is_dir()) else {
            return self.location.clone();
        };
        // Windows takes `..` out of a path, but ignores case.
        if cfg!(windows) {
            let directory = in_another_case(directory.to_str().unwrap());
            return format!("{directory}\\{}", path.file_name().unwrap().display());
        }
        let detour = directory.join(support::unique_name());
        fs::create_dir(&detour).unwrap();
        detour.join("..").join(path.file_name().unwrap()).to_str().unwrap().to_owned()
    }

    pub fn is_postgres(&self) -> bool {
        self.location.starts_with("postgres")
    }

    pub fn is_mysql(&self) -> bool {
        self.location.starts_with("mysql")
    }

    /// Runs a statement behind fiscalhook's back. On a server it returns the rows as text.
    pub fn sql(&self, statement: &str) -> String {
        if self.is_mysql() {
            // So that every store can take `"key"`, which is a reserved word here.
            return support::mysql(&self.location, &statement.replace("\"key\"", "`key`"));
        }
        if self.is_postgres() {
            return support::psql(&self.location, statement);
        }
        Connection::open(&self.location).unwrap().execute_batch(statement).unwrap();
        String::new()
    }

    pub fn number(&self, query: &str) -> i64 {
        if self.is_postgres() || self.is_mysql() {
            return self.sql(query).parse().unwrap();
        }
        Connection::open(&self.location).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
    }

    /// Bytes as a SQL literal.
    pub fn blob(&self, bytes: &[u8]) -> String {
        let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        if self.is_postgres() { format!("'\\x{digits}'") } else { format!("x'{digits}'") }
    }

    pub fn dedup(&self) -> Dedup {
        Dedup::with_options(&self.another_spelling(), self.options.clone()).unwrap()
    }

    pub fn inbox(&self) -> Inbox {
        Inbox::with_options(&self.another_spelling(), self.options.clone()).unwrap()
    }

    pub fn receiver(&self) -> ReceiverBuilder {
        Receiver::builder(Provider::EmissorNfe, &self.location, Environment::Any)
            .options(self.options.clone())
    }

    /// A deferred receiver with one handler.
    pub fn worker(
        &self,
        name: &str,
        handler: impl Fn(&Event) -> Result<(), HandlerError> + Send + Sync + 'static,
    ) -> Receiver {
        let mut hooks = self.receiver().deferred(true).secrets([SECRET]).unwrap();
        hooks.on(name, handler).unwrap();
        hooks
    }

    pub fn put(&self, events: impl IntoIterator<Item = Event>) {
        let inbox = self.inbox();
        for event in events {
            inbox.put(&event).unwrap();
        }
    }

    pub fn status(&self, event: &Event) -> ClaimStatus {
        self.dedup().claim(event).unwrap().status()
    }

    pub fn acquire(&self, event: &Event) -> Claim {
        let claim = self.dedup().claim(event).unwrap();
        assert_eq!(claim.status(), ClaimStatus::Acquired);
        claim
    }

    /// A claim whose lease has run out.
    pub fn overdue(&self, event: &Event) -> Claim {
        let claim = self.with(|options| options.lease(BRIEF)).acquire(event);
        outlast_brief();
        claim
    }

    pub fn next(&self) -> Option<Claim> {
        self.inbox().next().unwrap()
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.inbox().list(&Filter::default()).unwrap()
    }
}

fn in_another_case(text: &str) -> String {
    static CALLS: AtomicUsize = AtomicUsize::new(1);
    let mut bits = CALLS.fetch_add(1, Ordering::Relaxed);
    let mut bytes = text.as_bytes().to_vec();
    for letter in bytes.iter_mut().rev().filter(|it| it.is_ascii_alphabetic()) {
        if bits % 2 == 1 {
            *letter ^= b'a' ^ b'A';
        }
        bits /= 2;
    }
    String::from_utf8(bytes).unwrap()
}

pub fn delivery(event_type: &str, id: &str, reference: &str) -> testing::Delivery {
    let at = Timestamp::from_second(1_800_000_000).unwrap();
    let builder = testing::delivery(Provider::EmissorNfe, event_type, SECRET);
    builder.id(id).created_at(at).data(json!({"ref": reference})).build().unwrap()
}

pub fn event(event_type: &str, id: &str, reference: &str) -> Event {
    let delivery = delivery(event_type, id, reference);
    let verifier = Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap();
    verifier.verify(delivery.body, delivery.headers).unwrap()
}

/// One note's rejection, authorization and cancellation, all in the same second.
pub fn lifecycle(reference: &str) -> [Event; 3] {
    ["nfe.rejeitada", "nfe.autorizada", "nfe.cancelada"]
        .map(|event_type| event(event_type, &format!("{event_type} {reference}"), reference))
}

pub fn authorized(reference: &str) -> Event {
    event("nfe.autorizada", reference, reference)
}

pub fn code<T: std::fmt::Debug>(result: Result<T>) -> ErrorCode {
    result.unwrap_err().code()
}

/// Runs `work` on this many threads, released together.
pub fn at_once<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&Barrier::new(threads), &work);
    thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        let threads: Vec<_> = (0..threads).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
