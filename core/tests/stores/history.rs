//! A note's history, erasing it, and the counts that alerts read.

use std::fs;
use std::time::Duration;

use fiscalhook::internal::existing_inbox;
use fiscalhook::{
    ClaimStatus, ErrorCode, Event, Filter, HistoryOutcome, Outcome, Provider, Verifier, testing,
};
use serde_json::json;

use crate::fixture::{BRIEF, SECRET, Store, authorized, code, event, lifecycle, outlast_brief};
use crate::support;

on_stores!(
    [sqlite, postgres, mysql],
    [
        each_event_shows_its_true_outcome,
        a_history_expires_with_its_records,
        a_note_with_no_reference_is_found_by_its_id,
        a_list_filters_before_it_pages,
        an_event_in_back_off_is_not_due,
        erasing_leaves_no_text_in_any_row,
        a_holder_writes_nothing_back_to_an_erased_event,
        an_account_is_erased_page_by_page,
    ]
);

fn outcomes(store: &Store, reference: &str) -> Vec<&'static str> {
    store.inbox().history(reference, None).unwrap().iter().map(|it| it.outcome.as_str()).collect()
}

fn each_event_shows_its_true_outcome(store: &Store) {
    let store = store.with(|options| options.max_attempts(1));
    let [rejection, authorization, cancellation] = lifecycle("P-1");
    let inline = store.acquire(&authorization);
    assert_eq!(outcomes(&store, "P-1"), ["in_progress"]);
    inline.complete().unwrap();
    store.acquire(&rejection).complete().unwrap();
    store.put([cancellation.clone()]);
    assert_eq!(outcomes(&store, "P-1"), ["handled", "stale", "queued"]);
    store.next().unwrap().fail("the ERP is down").unwrap();

    let dead = store.inbox().history("P-1", None).unwrap().remove(2);
    assert_eq!((dead.id.as_str(), dead.r#type.as_str()), (cancellation.id(), "nfe.cancelada"));
    assert_eq!((dead.outcome, dead.attempts), (HistoryOutcome::Dead, 1));
    assert_eq!(dead.error.as_deref(), Some("the ERP is down"));
    assert_eq!(dead.at, store.entries()[0].received_at);
}

fn a_history_expires_with_its_records(store: &Store) {
    let brief = store.with(|options| options.retention(Duration::from_secs(1)).lease(BRIEF * 500));
    brief.acquire(&authorized("P-1")).complete().unwrap();
    store.acquire(&authorized("P-2")).complete().unwrap();
    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!((outcomes(store, "P-1").len(), outcomes(store, "P-2").len()), (0, 1));
}

fn a_note_with_no_reference_is_found_by_its_id(store: &Store) {
    let sent = testing::delivery(Provider::Bling, "invoice.updated", SECRET);
    let sent = sent.data(json!({"id": 4455})).build().unwrap();
    let verifier = Verifier::new(Provider::Bling, [SECRET]).unwrap();
    store.put([verifier.verify(sent.body, sent.headers).unwrap()]);
    assert_eq!(outcomes(store, "4455"), ["queued"]);
    assert_eq!(store.inbox().erase("4455", None), Ok(1));
}

fn a_list_filters_before_it_pages(store: &Store) {
    let inbox = store.inbox();
    for (account, reference) in [("a", "P-1"), ("a", "P-2"), ("B", "P-3"), ("b", "P-4")] {
        inbox.put_for(account, &authorized(reference)).unwrap();
    }
    let mut filter = Filter::default();
    (filter.account, filter.limit) = (Some("b".into()), 1);
    assert_eq!(inbox.list(&filter).unwrap()[0].event.id(), "P-4");
    filter.provider = Some(Provider::Emitza);
    assert_eq!(inbox.list(&filter).unwrap(), []);
}

fn an_event_in_back_off_is_not_due(store: &Store) {
    store.put([authorized("P-1")]);
    store.next().unwrap().fail("not yet").unwrap();
    let counts = store.inbox().counts().unwrap();
    assert_eq!((counts.waiting, counts.due, counts.oldest_due_age), (1, 0, None));

    outlast_brief();
    store.put([authorized("P-2")]);
    let counts = store.inbox().counts().unwrap();
    assert_eq!((counts.waiting, counts.due), (2, 1));
    assert!(counts.oldest_due_age.unwrap() < counts.oldest_waiting_age.unwrap());
}

/// Leaves a handled, a dead and a waiting event whose every text holds `name`.
fn fill(store: &Store, name: &str) -> [Event; 3] {
    let (store, events) = (store.with(|options| options.max_attempts(1)), lifecycle(name));
    store.dedup().claim_for(name, &events[0]).unwrap().complete().unwrap();
    store.inbox().put_for(name, &events[1]).unwrap();
    store.next().unwrap().fail(format!("no customer named {name}")).unwrap();
    store.inbox().put_for(name, &events[2]).unwrap();
    events
}

/// Whether any row, or any byte of a SQLite store's files, holds this text.
fn holds(store: &Store, text: &str) -> bool {
    let hex = String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
    if store.is_postgres() {
        let rows = store.sql("SELECT e::text FROM fiscalhook_events e");
        return rows.contains(text) || rows.contains(&hex);
    }
    if store.is_mysql() {
        let columns = "account, id, type, ref, note_id, body, last_error";
        let rows =
            store.sql(&format!("SELECT HEX(CONCAT_WS('', {columns})) FROM fiscalhook_events"));
        return rows.to_lowercase().contains(&hex);
    }
    let files = ["", "-wal"].map(|suffix| fs::read(format!("{}{suffix}", store.location)));
    files.iter().flatten().any(|file| file.windows(text.len()).any(|it| it == text.as_bytes()))
}

fn erasing_leaves_no_text_in_any_row(store: &Store) {
    let (name, other) = (support::unique_name() + "-maria", support::unique_name() + "-joao");
    let (inbox, events) = (store.inbox(), fill(store, &name));
    assert!(holds(store, &name));
    inbox.put(&authorized(&other)).unwrap();

    assert_eq!(inbox.erase(&name, None), Ok(3));
    for event in &events {
        assert_eq!(inbox.put_for(&name, event), Ok(Outcome::Duplicate));
        assert_eq!(store.dedup().claim_for(&name, event).unwrap().status(), ClaimStatus::Done);
    }
    assert_eq!((holds(store, &name), holds(store, &other)), (false, true));
    assert_eq!(store.next().unwrap().event().id(), other);
    assert!(store.next().is_none());
}

fn a_holder_writes_nothing_back_to_an_erased_event(store: &Store) {
    let name = support::unique_name() + "-maria";
    store.put([authorized(&name)]);
    let claim = store.next().unwrap();
    assert_eq!(store.inbox().erase(&name, None), Ok(1));
    let later = event("nfe.cancelada", "later", &name);
    let _ = claim.fail(format!("no customer named {name}"));
    assert!(!holds(store, &name));
    assert!(store.next().is_none());
    drop(store.acquire(&later));
}

fn an_account_is_erased_page_by_page(store: &Store) {
    let inbox = store.inbox();
    for number in 0..140 {
        let account = if number == 70 { "stays" } else { "leaves" };
        inbox.put_for(account, &authorized(&format!("P-{number}"))).unwrap();
    }
    assert_eq!(code(inbox.erase_account("")), ErrorCode::InvalidConfig);
    assert_eq!(inbox.erase_account("leaves"), Ok(139));
    assert_eq!(Vec::from_iter(store.entries().iter().map(|it| it.event.id())), ["P-70"]);
}

#[test]
#[cfg(unix)]
fn only_its_owner_can_read_a_new_file() {
    use std::os::unix::fs::PermissionsExt;

    let store = Store::sqlite();
    let inbox = store.inbox();
    inbox.put(&authorized("P-1")).unwrap();
    let directory = std::path::Path::new(&store.location).parent().unwrap();
    let files = fs::read_dir(directory).unwrap().map(|it| it.unwrap().metadata().unwrap());
    let modes = files.filter(|it| it.is_file()).map(|it| it.permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600; 3]);
}

#[test]
fn an_operator_makes_no_tables_in_a_foreign_database() {
    for store in [support::postgres_database(), support::mysql_database()].map(Store::at) {
        let inbox = existing_inbox(&store.location, store.options.clone()).unwrap();
        assert_eq!(code(inbox.counts()), ErrorCode::InvalidConfig);
        assert_eq!(code(inbox.erase("P-1", None)), ErrorCode::InvalidConfig);
        let schema = if store.is_mysql() { "DATABASE()" } else { "'public'" };
        let tables =
            format!("SELECT count(*) FROM information_schema.tables WHERE table_schema = {schema}");
        assert_eq!(store.number(&tables), 0);
    }
}
