//! A worker's claim is committed on PostgreSQL, and the reply never arrives.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;

use fiscalhook::{ErrorCode, Inbox};

use crate::fixture::{Store, authorized, code};

/// An inbox behind a proxy, and how many more replies to a commit the proxy is to lose.
fn behind_a_proxy(store: &Store) -> (Inbox, Arc<AtomicU32>) {
    let server = store.location.split(['@', '/']).nth(3).unwrap().to_owned();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = store.location.replace(&server, &proxy.local_addr().unwrap().to_string());
    let to_lose = Arc::new(AtomicU32::new(0));
    let shared = Arc::clone(&to_lose);
    thread::spawn(move || {
        for client in proxy.incoming() {
            let (client, server) = (client.unwrap(), TcpStream::connect(&server).unwrap());
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            let to_lose = Arc::clone(&shared);
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || pass_replies(server, client, &to_lose));
        }
    });
    let inbox = Inbox::with_options(&format!("{url}?sslmode=disable"), store.options.clone());
    (inbox.unwrap(), to_lose)
}

fn pass_replies(
    mut server: TcpStream,
    mut client: TcpStream,
    to_lose: &AtomicU32,
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = server.read(&mut buffer)? {
        let has_commit = buffer[..length].windows(7).any(|tag| tag == b"COMMIT\0");
        if has_commit && to_lose.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            break;
        }
        client.write_all(&buffer[..length])?;
    }
    client.shutdown(Shutdown::Both)
}

#[test]
fn the_retry_finds_its_claim() {
    let store = Store::postgres();
    let (inbox, to_lose) = behind_a_proxy(&store);
    inbox.put(&authorized("first")).unwrap();
    inbox.put(&authorized("second")).unwrap();

    to_lose.store(1, SeqCst);
    let claim = inbox.next().unwrap().unwrap();
    assert_eq!((claim.event().id(), claim.attempts(), to_lose.load(SeqCst)), ("first", 1, 0));
    claim.complete().unwrap();

    to_lose.store(u32::MAX, SeqCst);
    assert_eq!(code(inbox.next()), ErrorCode::StoreUnavailable);
    to_lose.store(0, SeqCst);
    let claim = inbox.next().unwrap().unwrap();
    assert_eq!((claim.event().id(), claim.attempts()), ("second", 1));
}
