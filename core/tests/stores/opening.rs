//! Locations, options and connections.

use fiscalhook::{ClaimStatus, Dedup, ErrorCode, Inbox, Outcome, StoreOptions};

use crate::fixture::{Store, authorized, code};
use crate::support::{self, postgres_database, psql};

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
    for store in [Store::postgres(), Store::mysql(), Store::redis()] {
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
        "mssql://app:hunter2@localhost/shop",
        "mysql:host=localhost;dbname=shop;password=hunter2",
        "mysql://app:hunter2@localhost",
        "mysql://app:hunter2@localhost:port/shop",
        "mysql://app:hunter2@localhost/shop?ssl-mode=sometimes",
        "mysql://app:12?hunter2@localhost/shop",
        "mysql://app:x@y?hunter2@localhost/shop",
        "postgres:/app:hunter2@localhost/shop",
        "\"postgres://app:hunter2@localhost/shop\"",
        "host=localhost password=hunter2",
        "sqlite:hooks.db",
        "postgres://app:hunter2@localhost:port/shop",
        "postgres://app:hunter2@localhost/shop?sslmode=sometimes",
        "postgres://app:x@y?hunter2@localhost/shop",
        "redis://:hunter2@localhost:port",
        "postgres://localhost/shop?password=x&%55hunter2",
        "mysql://app@localhost/shop?Pass_Word=x&hunter2",
    ] {
        let error = Dedup::new(location).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidConfig, "{location}");
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
    for server in ["FISCALHOOK_TEST_POSTGRES", "FISCALHOOK_TEST_MYSQL", "FISCALHOOK_TEST_REDIS"] {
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
