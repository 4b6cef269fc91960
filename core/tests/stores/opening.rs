//! Locations, schemas, and files that are not what they should be.

use std::fs;

use fiscalhook::{ClaimStatus, Dedup, ErrorCode, Inbox, Outcome, StoreOptions};
use rusqlite::Connection;

use crate::fixture::{BRIEF, Store, at_once, authorized, code, outlast_brief};
use crate::support::{self, postgres_database, psql};

#[test]
fn many_first_opens_at_once_make_one_schema() {
    for store in [Store::sqlite(), Store::at(postgres_database())] {
        at_once(12, |thread| store.inbox().put(&authorized(&thread.to_string())).unwrap());
        assert_eq!(store.entries().len(), 12);
    }
}

#[test]
fn nothing_is_opened_before_first_use() {
    let store = Store::sqlite();
    drop((store.dedup(), store.inbox()));
    assert!(!fs::exists(&store.location).unwrap());
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let (event, bump) = (authorized("P-1"), "UPDATE fiscalhook_schema SET version = 99");
    let (sqlite, postgres) = (Store::sqlite(), Store::at(postgres_database()));
    drop((sqlite.entries(), postgres.entries()));
    Connection::open(&sqlite.location).unwrap().execute(bump, []).unwrap();
    psql(&postgres.location, bump);
    let redis = Store::at(format!("{}/9", support::server("FISCALHOOK_TEST_REDIS")));
    let mut client = redis::Client::open(&*redis.location).unwrap();
    redis::cmd("SET").arg("fiscalhook:schema").arg(99).exec(&mut client).unwrap();
    let file = fs::read(&sqlite.location).unwrap();

    for store in [&sqlite, &postgres, &redis] {
        let error = store.dedup().claim(&event).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidConfig);
        assert!(error.to_string().contains("version 99"), "{error}");
    }
    assert_eq!(fs::read(&sqlite.location).unwrap(), file);
    assert_eq!(psql(&postgres.location, "SELECT count(*) FROM fiscalhook_events"), "0");
    assert_eq!(redis::cmd("DBSIZE").query(&mut client), Ok(1));
}

#[test]
fn a_file_that_is_not_ours_is_refused_untouched() {
    let (database, text) = (Store::sqlite(), Store::sqlite());
    Connection::open(&database.location).unwrap().execute("CREATE TABLE orders (id)", []).unwrap();
    fs::write(&text.location, "notes").unwrap();
    for store in [database, text] {
        let before = fs::read(&store.location).unwrap();
        assert_eq!(code(store.inbox().put(&authorized("P-1"))), ErrorCode::InvalidConfig);
        assert_eq!(fs::read(&store.location).unwrap(), before);
    }
}

#[test]
fn a_write_after_the_files_are_deleted_goes_to_the_path() {
    let store = Store::sqlite();
    let inbox = store.inbox();
    inbox.put(&authorized("before")).unwrap();
    for suffix in ["", "-wal", "-shm"] {
        fs::remove_file(format!("{}{suffix}", store.location)).unwrap();
    }
    assert_eq!(inbox.put(&authorized("after")), Ok(Outcome::Queued));
    assert_eq!(store.next().unwrap().event().id(), "after");
}

#[test]
fn a_missing_directory_is_an_outage_until_it_is_made() {
    let parent = Store::sqlite();
    let (dedup, event) =
        (Dedup::new(&format!("{}/hooks.db", parent.location)).unwrap(), authorized("P-1"));
    assert_eq!(code(dedup.claim(&event)), ErrorCode::StoreUnavailable);
    fs::create_dir(&parent.location).unwrap();
    assert_eq!(dedup.claim(&event).unwrap().status(), ClaimStatus::Acquired);
}

#[test]
fn expired_records_are_deleted_by_themselves() {
    let (sqlite, postgres) = (Store::sqlite(), Store::at(postgres_database()));
    for store in [&sqlite, &postgres] {
        let dedup = store.with(|options| options.retention(BRIEF).lease(BRIEF)).dedup();
        at_once(20, |thread| drop(dedup.claim(&authorized(&thread.to_string())).unwrap()));
        outlast_brief();
        drop(store.acquire(&authorized("kept")));
    }
    let rows =
        "SELECT (SELECT count(*) FROM fiscalhook_events) + (SELECT count(*) FROM fiscalhook_notes)";
    assert_eq!(
        Connection::open(&sqlite.location).unwrap().query_row(rows, [], |row| row.get(0)),
        Ok(2)
    );
    assert_eq!(psql(&postgres.location, rows), "2");
}

#[test]
fn a_connection_that_died_while_idle_is_replaced_unnoticed() {
    let store = Store::at(postgres_database());
    let inbox = store.inbox();
    inbox.put(&authorized("before")).unwrap();
    let others =
        "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    psql(&store.location, &format!("SELECT pg_terminate_backend(pid, 5000) {others}"));
    assert_eq!(inbox.put(&authorized("after")), Ok(Outcome::Queued));
}

#[test]
fn a_commit_is_durable_even_if_the_servers_default_is_not() {
    let store = Store::at(format!("{}?options=-csynchronous_commit%3Doff", postgres_database()));
    store.entries();
    let at_commit = "CREATE FUNCTION durable() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT current_setting('synchronous_commit') = 'on'; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER durable AFTER INSERT ON fiscalhook_events
            INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION durable()";
    psql(&store.location, at_commit);
    assert_eq!(store.inbox().put(&authorized("P-1")), Ok(Outcome::Queued));
}

#[test]
fn a_remote_store_works_inside_asynchronous_code() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for store in [Store::postgres(), Store::redis()] {
        assert_eq!(
            runtime.block_on(async { store.status(&authorized("P-1")) }),
            ClaimStatus::Acquired
        );
    }
}

#[test]
fn a_wrong_location_is_refused_without_showing_its_password() {
    for location in [
        "",
        "mysql://app:hunter2@localhost/shop",
        "postgres:/app:hunter2@localhost/shop",
        "\"postgres://app:hunter2@localhost/shop\"",
        "host=localhost password=hunter2",
        "sqlite:hooks.db",
        "postgres://app:hunter2@localhost:port/shop",
        "postgres://app:hunter2@localhost/shop?sslmode=sometimes",
        "postgres://app:x@y?hunter2@localhost/shop",
        "redis://:hunter2@localhost:port",
    ] {
        let error = Dedup::new(location).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidConfig, "{location}");
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
    for server in ["FISCALHOOK_TEST_POSTGRES", "FISCALHOOK_TEST_REDIS"] {
        let dedup =
            Dedup::new(&support::server(server).replace("test-only-password", "hunter2")).unwrap();
        let error = dedup.claim(&authorized("P-1")).unwrap_err();
        assert_eq!(error.code(), ErrorCode::StoreUnavailable);
        assert!(!format!("{error} {dedup:?}").contains("hunter2"), "{error}");
    }
}

#[test]
fn unusable_options_are_refused() {
    let options = StoreOptions::default;
    for wrong in [
        options().namespace(" "),
        options().namespace("a\0"),
        options().lease(Default::default()),
        options().retention(std::time::Duration::MAX),
        options().max_attempts(0),
    ] {
        assert_eq!(code(Dedup::with_options(":memory:", wrong)), ErrorCode::InvalidConfig);
    }
    assert_eq!(code(Inbox::new(&Store::redis().location)), ErrorCode::InvalidConfig);
}
