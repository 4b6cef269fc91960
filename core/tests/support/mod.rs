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
    let (url, name) = (server("FISCALHOOK_TEST_POSTGRES"), unique_name());
    psql(&url, &format!("CREATE DATABASE {name}"));
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

/// Runs a statement on PostgreSQL and returns its rows as text.
pub fn psql(url: &str, statement: &str) -> String {
    let arguments = [url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement];
    let output = Command::new("psql").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
