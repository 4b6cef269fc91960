//! The database servers that `scripts/with-servers` starts.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::UNIX_EPOCH;

/// Makes each named function of the calling module a test on each of the given stores.
macro_rules! on_stores {
    ([$($store:ident),+], $tests:tt) => { $(on_stores!($store, $tests);)+ };
    ($store:ident, [$($test:ident),+ $(,)?]) => {
        mod $store {
            $(
                #[test]
                fn $test() {
                    super::$test(&crate::fixture::Store::$store());
                }
            )+
        }
    };
}

pub fn server(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set: run this under scripts/with-servers"))
}

/// A name that no other test, in this run or another, has used.
pub fn unique_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let now = UNIX_EPOCH.elapsed().unwrap().as_micros();
    format!("test_{now}_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

/// The URL of a new, empty PostgreSQL database.
pub fn postgres_database() -> String {
    new_database("FISCALHOOK_TEST_POSTGRES", psql)
}

/// The URL of a new, empty MySQL database.
#[cfg(feature = "mysql")]
pub fn mysql_database() -> String {
    new_database("FISCALHOOK_TEST_MYSQL", mysql)
}

fn new_database(variable: &str, run: fn(&str, &str) -> String) -> String {
    let (url, name) = (server(variable), unique_name());
    run(&url, &format!("CREATE DATABASE {name}"));
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

/// Runs a statement on PostgreSQL and returns its rows as text.
pub fn psql(url: &str, statement: &str) -> String {
    let arguments = [url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement];
    let output = Command::new("psql").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Runs statements on MySQL and returns the first one's rows as text, in the form of [`psql`].
#[cfg(feature = "mysql")]
pub fn mysql(url: &str, statements: &str) -> String {
    MysqlSession::open(url).run(statements)
}

/// For statements that must share a session, such as to hold a lock.
#[cfg(feature = "mysql")]
pub struct MysqlSession(mysql_async::Conn, tokio::runtime::Runtime);

#[cfg(feature = "mysql")]
impl MysqlSession {
    pub fn open(url: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let url = format!("{url}?prefer_socket=false");
        Self(runtime.block_on(mysql_async::Conn::from_url(url)).unwrap(), runtime)
    }

    pub fn run(&mut self, statements: &str) -> String {
        use mysql_async::prelude::Queryable;
        let rows: Vec<mysql_async::Row> = self.1.block_on(self.0.query(statements)).unwrap();
        let text = |value| mysql_async::from_value::<Option<String>>(value).unwrap_or_default();
        let line = |row: mysql_async::Row| Vec::from_iter(row.unwrap().into_iter().map(text));
        Vec::from_iter(rows.into_iter().map(|row| line(row).join("|"))).join("\n")
    }
}
