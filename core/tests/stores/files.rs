//! SQLite files that are missing, foreign, damaged, locked or deleted.

use std::fs;
use std::os::unix::fs::FileExt;

use fiscalhook::{ClaimStatus, Dedup, ErrorCode, Outcome};
use rusqlite::Connection;

use crate::fixture::{Store, authorized, code};

#[test]
fn nothing_is_opened_before_first_use() {
    let store = Store::sqlite();
    drop((store.dedup(), store.inbox()));
    assert!(!fs::exists(&store.location).unwrap());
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
fn a_header_that_is_restored_in_place_needs_no_restart() {
    let store = Store::sqlite();
    store.inbox().put(&authorized("before")).unwrap();
    let (inbox, whole) = (store.inbox(), fs::read(&store.location).unwrap());
    let file = fs::File::options().write(true).open(&store.location).unwrap();
    file.write_all_at(&[0; 100], 0).unwrap();
    assert_eq!(code(inbox.put(&authorized("after"))), ErrorCode::InvalidConfig);
    file.write_all_at(&whole[..100], 0).unwrap();
    assert_eq!(inbox.put(&authorized("after")), Ok(Outcome::Queued));
    assert_eq!(store.entries().len(), 2);
}

#[test]
fn reports_take_no_write_lock() {
    let store = Store::sqlite();
    let inbox = store.inbox();
    inbox.put(&authorized("P-1")).unwrap();
    let (writer, file) = (Connection::open(&store.location), fs::File::open(&store.location));
    writer.as_ref().unwrap().execute_batch("BEGIN IMMEDIATE").unwrap();
    file.as_ref().unwrap().lock().unwrap();
    assert_eq!((inbox.counts().unwrap().waiting, store.entries().len()), (1, 1));
}

#[test]
#[cfg(target_os = "linux")]
fn many_objects_on_one_file_share_its_descriptors() {
    let store = Store::sqlite();
    let directory = std::path::Path::new(&store.location).parent().unwrap();
    let descriptors = || {
        let open = fs::read_dir("/proc/self/fd").unwrap().flatten();
        open.filter(|it| fs::read_link(it.path()).is_ok_and(|to| to.starts_with(directory))).count()
    };
    let used = |_| {
        let inbox = fiscalhook::Inbox::new(&store.location).unwrap();
        inbox.put(&authorized("P-1")).and_then(|_| inbox.counts()).map(|_| inbox).unwrap()
    };
    let (first, with_one) = (used(0), descriptors());
    let more: Vec<_> = (0..150).map(used).collect();
    assert_eq!(descriptors(), with_one);
    drop((first, more));
    assert_eq!(descriptors(), 0);
}
