//! SQLite files that are missing, foreign, damaged, locked or deleted.

use std::fs;
use std::io::Write;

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
#[cfg(unix)]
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
#[cfg(windows)]
fn files_in_use_cannot_be_deleted_and_closed_ones_can() {
    let store = Store::sqlite();
    let inbox = store.inbox();
    inbox.put(&authorized("P-1")).unwrap();
    for suffix in ["", "-wal", "-shm"] {
        fs::remove_file(format!("{}{suffix}", store.location)).unwrap_err();
    }
    drop(inbox);
    fs::remove_file(&store.location).unwrap();
}

#[test]
#[cfg(windows)]
fn every_spelling_of_a_windows_path_is_the_same_file() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("João & Cia (ação) 100% #1 日本");
    fs::create_dir(&folder).unwrap();
    let path = folder.join("emissões.db").to_str().unwrap().to_owned();
    let first = fiscalhook::Inbox::new(&path).unwrap();
    assert_eq!(first.put(&authorized("P-1")), Ok(Outcome::Queued));
    assert!(fs::exists(&path).unwrap());
    let slashed = path.replace('\\', "/");
    for spelling in [
        slashed.replacen('/', "//", 1),
        path.to_lowercase(),
        format!(r"\\?\{path}"),
        format!("sqlite:///{path}"),
        format!("sqlite:///{slashed}"),
        slashed,
    ] {
        let counts = fiscalhook::Inbox::new(&spelling).and_then(|inbox| inbox.counts());
        assert_eq!(counts.map(|it| it.waiting), Ok(1), "{spelling}");
    }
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
    let write_start =
        |bytes| fs::File::options().write(true).open(&store.location)?.write_all(bytes);
    write_start(&[0; 100]).unwrap();
    assert_eq!(code(inbox.put(&authorized("after"))), ErrorCode::InvalidConfig);
    write_start(&whole[..100]).unwrap();
    assert_eq!(inbox.put(&authorized("after")), Ok(Outcome::Queued));
    assert_eq!(store.entries().len(), 2);
}

#[test]
fn reports_take_no_write_lock() {
    let store = Store::sqlite();
    let inbox = store.inbox();
    inbox.put(&authorized("P-1")).unwrap();
    let writer = Connection::open(&store.location).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    // Only on Linux does a writer hold this lock too.
    #[cfg(target_os = "linux")]
    let _locked = fs::File::open(&store.location).inspect(|file| file.lock().unwrap()).unwrap();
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
