//! Schema versions, and the roles that use a schema.

use std::fs;

use fiscalhook::{ErrorCode, Outcome};
use rusqlite::Connection;

use crate::fixture::{Store, at_once, authorized};
use crate::support::{self, mysql_database, postgres_database, psql};

#[test]
fn many_first_opens_at_once_make_one_schema() {
    for store in [Store::sqlite(), Store::at(postgres_database()), Store::at(mysql_database())] {
        at_once(12, |thread| store.inbox().put(&authorized(&thread.to_string())).unwrap());
        assert_eq!(store.entries().len(), 12);
    }
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let (event, bump) = (authorized("P-1"), "UPDATE fiscalhook_schema SET version = 99");
    let (sqlite, postgres) = (Store::sqlite(), Store::at(postgres_database()));
    drop((sqlite.entries(), postgres.entries()));
    Connection::open(&sqlite.location).unwrap().execute(bump, []).unwrap();
    psql(&postgres.location, bump);
    let mysql = Store::at(mysql_database());
    mysql.entries();
    mysql.sql(bump);
    let redis = Store::at(format!("{}/9", support::server("FISCALHOOK_TEST_REDIS")));
    let mut client = redis::Client::open(&*redis.location).unwrap();
    redis::cmd("SET").arg("fiscalhook:schema").arg(99).exec(&mut client).unwrap();
    let file = fs::read(&sqlite.location).unwrap();

    for store in [&sqlite, &postgres, &mysql, &redis] {
        let error = store.dedup().claim(&event).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidConfig);
        assert!(error.to_string().contains("version 99"), "{error}");
    }
    assert_eq!(fs::read(&sqlite.location).unwrap(), file);
    for store in [postgres, mysql] {
        assert_eq!(store.number("SELECT count(*) FROM fiscalhook_events"), 0);
    }
    assert_eq!(redis::cmd("DBSIZE").query(&mut client), Ok(1));
}

#[test]
fn a_newer_migration_that_only_adds_locks_nobody_out() {
    for store in [Store::sqlite(), Store::at(postgres_database()), Store::at(mysql_database())] {
        store.entries();
        // This is the row that version 1 reads.
        assert_eq!(store.number("SELECT version FROM fiscalhook_schema WHERE name = 'dedup'"), 1);
        store.sql("UPDATE fiscalhook_schema SET version = 99 WHERE name = 'dedup:applied'");
        assert_eq!(store.inbox().put(&authorized("P-1")), Ok(Outcome::Queued));
        assert_eq!(store.number("SELECT max(version) FROM fiscalhook_schema"), 99);
    }
}

#[test]
fn simultaneous_writers_succeed_whatever_the_servers_default_isolation() {
    let store = Store::at(postgres_database());
    let name = store.sql("SELECT current_database()");
    store.sql(&format!("ALTER DATABASE {name} SET default_transaction_isolation = serializable"));
    at_once(8, |thread| {
        let inbox = store.inbox();
        (0..20).for_each(|n| _ = inbox.put(&authorized(&format!("{thread}-{n}"))).unwrap());
    });
    assert_eq!(store.inbox().counts().unwrap().waiting, 160);
}
