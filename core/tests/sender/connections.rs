//! How senders use their connections to PostgreSQL, and what happens when one loses a reply.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use fiscalhook::Provider;
use fiscalhook::sender::DeliveryStatus::Delivered;
use fiscalhook::sender::Sender;

use crate::fixture::*;
use crate::sink::Sink;

/// Stands between a sender and the test's PostgreSQL.
#[derive(Default)]
struct Proxy {
    /// The reply to the next transaction that has this text is dropped.
    lose: Mutex<Option<&'static str>>,
    /// Whether the connection then stays open and silent, rather than closing.
    hangs: AtomicBool,
    lost: AtomicUsize,
    connections: AtomicUsize,
}

impl Proxy {
    /// Points the store at a new proxy.
    fn before(store: &mut Store) -> Arc<Self> {
        let server = store.location.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        store.location = store.location.replace(&server, &address);
        let proxy = Arc::new(Self::default());
        let serving = Arc::clone(&proxy);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (proxy, server) = (Arc::clone(&serving), TcpStream::connect(&server).unwrap());
                proxy.connections.fetch_add(1, SeqCst);
                thread::spawn(move || proxy.relay(&client, &server));
            }
        });
        proxy
    }

    fn lose_reply_to(&self, text: &'static str) {
        *self.lose.lock().unwrap() = Some(text);
    }

    fn relay(&self, mut client: &TcpStream, mut server: &TcpStream) {
        let is_losing = &AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(move || {
                let _ = each_chunk(client, |request| {
                    if self.lose.lock().unwrap().take_if(|text| has(request, text)).is_some() {
                        is_losing.store(true, SeqCst);
                    }
                    server.write_all(request)
                });
                server.shutdown(Shutdown::Both)
            });
            let _ = each_chunk(server, |reply| {
                if !is_losing.load(SeqCst) {
                    return client.write_all(reply);
                }
                if has(reply, "COMMIT") {
                    self.lost.fetch_add(1, SeqCst);
                    if !self.hangs.load(SeqCst) {
                        client.shutdown(Shutdown::Both)?;
                    }
                }
                Ok(())
            });
            let _ = client.shutdown(Shutdown::Both);
        });
    }
}

fn each_chunk(
    mut from: &TcpStream,
    mut pass: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    from.set_nodelay(true)?;
    let mut buffer = vec![0; 1 << 16];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            length => pass(&buffer[..length])?,
        }
    }
}

fn has(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

/// The clock stands still, so a delivery that was left under a lease would never be sent.
#[test]
fn a_claim_whose_reply_is_lost_is_found_by_the_retry() {
    for hangs in [false, true] {
        let (mut store, sink) = (Store::postgres(), Sink::answering(200));
        let proxy = Proxy::before(&mut store);
        let sender = store.sender();
        let endpoint = create(&sender, at(&sink.url));
        (0..10).for_each(|_| drop(publish(&sender)));

        proxy.hangs.store(hangs, SeqCst);
        proxy.lose_reply_to("leased AS");
        while_dispatching(&[&sender], || {
            wait_until(|| proxy.lost.load(SeqCst) == 1);
            store.set_clock(1);
            wait_until(|| sink.count() == 10);
        });
        let results = history(&sender, &endpoint).into_iter().map(|it| (it.status, it.attempts));
        assert_eq!((results.collect(), sink.count()), (vec![(Delivered, 1); 10], 10));
    }
}

#[test]
fn a_call_whose_reply_is_lost_adds_its_rows_once() {
    let (mut store, sink) = (Store::postgres(), Sink::answering(200));
    let proxy = Proxy::before(&mut store);
    let sender = store.sender();
    proxy.lose_reply_to("INSERT INTO fiscalhook_endpoints");
    let endpoint = create(&sender, at(&sink.url));

    proxy.lose_reply_to("INSERT INTO fiscalhook_deliveries");
    let published =
        sender.publish(ACCOUNT, r#"{"evento": "nfe.autorizada", "dados": {}}"#).unwrap();
    assert_eq!((published.duplicate, published.deliveries), (false, 1));
    proxy.lose_reply_to("INSERT INTO fiscalhook_deliveries");
    let test = sender.send_test(ACCOUNT, &endpoint).unwrap();
    proxy.lose_reply_to("INSERT INTO fiscalhook_deliveries");
    sender.resend(ACCOUNT, &endpoint, test.id).unwrap();

    assert_eq!(proxy.lost.load(SeqCst), 4);
    assert_eq!(["endpoints", "outbox", "deliveries"].map(|table| store.count(table)), [1, 2, 3]);
}

#[test]
fn the_senders_of_a_process_share_their_connections() {
    let mut store = Store::postgres();
    let proxy = Proxy::before(&mut store);
    let open = |_| Sender::builder(Provider::Emitza, &store.location).open().unwrap();
    let senders: Vec<_> = (0..8).map(open).collect();
    senders.iter().for_each(|sender| sender.ping().unwrap());
    assert!((1..=4).contains(&proxy.connections.load(SeqCst)));
}
