//! A worker's claim is committed on a server, and the reply never arrives. Or the commit is late.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;

use fiscalhook::{ErrorCode, Inbox};

use crate::fixture::{Store, authorized, code, outlast_brief};

on_stores!([postgres, mysql], [the_retry_finds_its_claim]);

/// Is given what was read, and the socket that it is meant for.
type Filter = Arc<dyn Fn(&[u8], &mut TcpStream) -> io::Result<()> + Send + Sync>;

fn pass_all() -> Filter {
    Arc::new(|bytes, to| to.write_all(bytes))
}

fn behind_a_proxy(store: &Store, requests: Filter, replies: Filter) -> Inbox {
    let server = store.location.split(['@', '/']).nth(3).unwrap().to_owned();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = store.location.replace(&server, &proxy.local_addr().unwrap().to_string());
    thread::spawn(move || {
        for client in proxy.incoming() {
            let (client, server) = (client.unwrap(), TcpStream::connect(&server).unwrap());
            let (from, to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            let (requests, replies) = (Arc::clone(&requests), Arc::clone(&replies));
            thread::spawn(move || pump(from, to, &requests));
            thread::spawn(move || pump(server, client, &replies));
        }
    });
    let no_tls = if store.is_mysql() { "ssl-mode=DISABLED" } else { "sslmode=disable" };
    Inbox::with_options(&format!("{url}?{no_tls}"), store.options.clone()).unwrap()
}

fn pump(mut from: TcpStream, mut to: TcpStream, filter: &Filter) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        // What a closed client can no longer take is still read, so that the server carries on.
        let _ = filter(&buffer[..length], &mut to);
    }
    to.shutdown(Shutdown::Write)
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

fn commits_a_claim_on_mysql(request: &[u8]) -> bool {
    contains(request, "UPDATE fiscalhook_events") && contains(request, ";COMMIT;")
}

/// An inbox, and how many more replies to a commit it is to lose.
fn losing_replies(store: &Store) -> (Inbox, Arc<AtomicU32>) {
    let (to_lose, is_due) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU32::new(0)));
    let take_one = |count: &AtomicU32| count.fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1));
    // MySQL's reply does not say what it is to, so there the request gives it away.
    let (left, due) = (Arc::clone(&to_lose), Arc::clone(&is_due));
    let requests: Filter = Arc::new(move |bytes, server| {
        due.store((commits_a_claim_on_mysql(bytes) && take_one(&left).is_ok()).into(), SeqCst);
        server.write_all(bytes)
    });
    let left = Arc::clone(&to_lose);
    let replies: Filter = Arc::new(move |bytes, client| {
        if take_one(&is_due).is_ok() || contains(bytes, "COMMIT\0") && take_one(&left).is_ok() {
            client.shutdown(Shutdown::Both)?;
        }
        client.write_all(bytes)
    });
    (behind_a_proxy(store, requests, replies), to_lose)
}

fn the_retry_finds_its_claim(store: &Store) {
    let (inbox, to_lose) = losing_replies(store);
    inbox.put(&authorized("first")).unwrap();
    inbox.put(&authorized("second")).unwrap();

    to_lose.store(1, SeqCst);
    let claim = inbox.next().unwrap().unwrap();
    assert_eq!((claim.event().id(), claim.attempts(), to_lose.load(SeqCst)), ("first", 1, 0));
    claim.complete().unwrap();

    to_lose.store(u32::MAX, SeqCst);
    assert_eq!(code(inbox.next()), ErrorCode::StoreUnavailable);
    assert_eq!(store.inbox().counts().unwrap().held, 1);
    to_lose.store(0, SeqCst);
    let claim = inbox.next().unwrap().unwrap();
    assert_eq!((claim.event().id(), claim.attempts()), ("second", 1));
}

/// A worker that has locked the store's one event, and given up. Its commit has not reached the
/// server, which still has its connection.
fn stalled_before_its_commit(store: &Store) -> (Vec<u8>, TcpStream) {
    store.inbox().put(&authorized("P-1")).unwrap();
    let (keep, kept) = mpsc::channel();
    let requests: Filter = Arc::new(move |bytes, server| {
        if commits_a_claim_on_mysql(bytes) {
            keep.send((bytes.to_vec(), server.try_clone()?)).unwrap();
            loop {
                thread::park();
            }
        }
        server.write_all(bytes)
    });
    let inbox = behind_a_proxy(store, requests, pass_all());
    assert_eq!(code(inbox.next()), ErrorCode::StoreUnavailable);
    kept.recv().unwrap()
}

/// Gives the event's attempts once another worker gets it.
fn attempts_at_next_claim(store: &Store) -> u32 {
    let inbox = store.inbox();
    let claim = (0..600).find_map(|_| {
        outlast_brief();
        inbox.next().unwrap()
    });
    claim.expect("the event is still locked or held").attempts()
}

#[test]
fn mysql_frees_the_locks_of_a_frozen_client() {
    let store = Store::mysql();
    let _connection = stalled_before_its_commit(&store);
    assert_eq!(attempts_at_next_claim(&store), 1);
}

#[test]
fn mysql_refuses_a_commit_that_arrives_after_its_caller_gave_up() {
    let store = Store::mysql();
    let (commit, mut server) = stalled_before_its_commit(&store);
    outlast_brief();
    server.write_all(&commit).unwrap();
    server.shutdown(Shutdown::Write).unwrap();
    assert_eq!(attempts_at_next_claim(&store), 1);
}
