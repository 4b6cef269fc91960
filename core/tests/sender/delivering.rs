use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

use fiscalhook::sender::DeliveryStatus::{Delivered, Failed, Pending};
use fiscalhook::{Provider, Verifier};
use serde_json::json;

use crate::fixture::*;
use crate::sink::{Sink, respond};

on_stores!(
    [sqlite, postgres],
    [
        attempts_fall_at_the_documented_offsets_and_end_as_failed,
        two_dispatchers_send_nothing_twice,
        a_dispatcher_that_lost_its_lease_changes_nothing,
        every_bad_answer_ends_and_holds_up_no_healthy_endpoint,
    ]
);

fn attempts_fall_at_the_documented_offsets_and_end_as_failed(store: &Store) {
    for (provider, offsets) in [
        (Provider::EmissorNfe, &[0, 30, 150, 750, 2550, 6150, 16_950, 38_550, 81_750][..]),
        (Provider::Emitza, &[0, 60, 360, 1260, 4860, 15_660, 37_260, 80_460]),
    ] {
        store.set_clock(0);
        let (sender, sink) = (store.sender_for(provider), Sink::answering(500));
        let (endpoint, secret) = sender.create_endpoint(ACCOUNT, at(&sink.url)).unwrap();
        let id = publish(&sender);
        let sent_by = |seconds| {
            store.set_clock(seconds);
            sender.dispatch_until_idle().unwrap();
            sink.count()
        };
        for (made, &offset) in offsets.iter().enumerate() {
            let next = history(&sender, &endpoint.id)[0].next_attempt_at;
            assert_eq!(next.unwrap().as_second(), START + offset);
            assert_eq!([sent_by(offset - 1), sent_by(offset)], [made, made + 1]);
        }
        assert_eq!(sent_by(86_400 * 7), offsets.len());

        let verifier = Verifier::new(provider, [secret]).unwrap().with_tolerance(Duration::ZERO);
        for (request, offset) in sink.requests().iter().zip(offsets) {
            let signature = request.header(provider.signature_header());
            assert_eq!(
                verifier.verify_at(&request.body, signature, START + offset).unwrap().id(),
                id
            );
        }
        let last = history(&sender, &endpoint.id).remove(0);
        assert_eq!((last.status, last.attempts as usize), (Failed, offsets.len()));
        assert_eq!((last.last_error.as_deref(), last.next_attempt_at), (Some("HTTP 500"), None));
    }
}

fn two_dispatchers_send_nothing_twice(store: &Store) {
    let (first, second, sink) = (store.sender(), store.sender(), Sink::answering(200));
    let endpoint = create(&first, at(&sink.url));
    let mut ids: HashSet<_> = (0..200).map(|_| publish(&first)).collect();
    while_dispatching(&[&first, &second], || {
        ids.extend([&first, &second].into_iter().cycle().take(200).map(publish));
        wait_until(|| {
            first.deliveries(ACCOUNT, &endpoint, Some(Delivered), 1).unwrap().total == 400
        });
    });
    let sent: Vec<_> =
        sink.requests().iter().map(|it| it.header("X-Webhook-Id").to_owned()).collect();
    assert_eq!((sent.len(), sent.into_iter().collect()), (400, ids));
}

fn a_dispatcher_that_lost_its_lease_changes_nothing(store: &Store) {
    let (gate, requests) = (Arc::new(RwLock::new(())), AtomicUsize::new(0));
    let waiting = Arc::clone(&gate);
    let sink = Sink::new(move |stream| match requests.fetch_add(1, SeqCst) {
        0 => waiting.read().map(|_open| respond(stream, 500)).unwrap(),
        _ => respond(stream, 200),
    });
    let (stalled, successor) = (store.sender(), store.sender());
    let endpoint = create(&stalled, at(&sink.url));
    publish(&stalled);
    thread::scope(|scope| {
        let _closed = gate.write().unwrap();
        scope.spawn(|| stalled.dispatch_until_idle().unwrap());
        wait_until(|| sink.count() == 1);
        for (seconds, sent) in [(19, 1), (20, 2)] {
            store.set_clock(seconds);
            successor.dispatch_until_idle().unwrap();
            assert_eq!(sink.count(), sent);
        }
    });
    let delivery = history(&stalled, &endpoint).remove(0);
    assert_eq!((delivery.status, delivery.attempts, delivery.last_error), (Delivered, 1, None));
}

fn every_bad_answer_ends_and_holds_up_no_healthy_endpoint(store: &Store) {
    let (healthy, elsewhere) = (Sink::answering(204), Sink::answering(200));
    let redirect =
        format!("HTTP/1.1 307 Moved\r\nLocation: {}\r\nContent-Length: 0\r\n\r\n", elsewhere.url);
    let repeating = |head: &'static str, piece: &'static [u8], pause| {
        Sink::new(move |stream| {
            stream.write_all(head.as_bytes())?;
            loop {
                stream.write_all(piece)?;
                thread::sleep(Duration::from_millis(pause));
            }
        })
    };
    let hanging = Sink::new(|_| Ok(()));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let cases = [
        (Sink::new(move |stream| stream.write_all(redirect.as_bytes())).url, Some("not followed")),
        (format!("http://{closed}/"), Some("refused")),
        (hanging.url.clone(), Some("within 10 s")),
        (repeating("HTTP/1.1 200 OK\r\nX-Slow: ", b"x", 100).url, Some("within 10 s")),
        (repeating("HTTP/1.1 200 OK\r\n\r\n", b"x", 100).url, Some("within 10 s")),
        (repeating("HTTP/1.1 200 OK\r\nX-Endless: ", &[b'x'; 4096], 0).url, Some("too large")),
        (repeating("HTTP/1.1 500 No\r\n\r\n", &[0xff, 0], 0).url, Some("HTTP 500")),
        (repeating("HTTP/1.1 200 OK\r\n\r\n", &[b'x'; 4096], 0).url, None),
    ];
    let sender = store.sender();
    let endpoints = cases.each_ref().map(|(url, _)| create(&sender, at(url)));
    publish(&sender);
    // A backlog for the hanging endpoint, ahead of everything for the healthy one.
    let stuck = history(&sender, &endpoints[2])[0].id;
    (0..100).for_each(|_| drop(sender.resend(ACCOUNT, &endpoints[2], stuck).unwrap()));
    sender.create_endpoint("healthy", at(&healthy.url)).unwrap();

    // It answers 200, and leaves unread a body that is too large for the sockets' buffers.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", deaf.local_addr().unwrap());
    let unread = sender.create_endpoint("deaf", at(&url)).unwrap().0.id;
    let large = json!({"evento": "nfe.autorizada", "dados": {"ref": "ç".repeat(524_000)}});
    sender.publish("deaf", &large.to_string()).unwrap();
    let answered = thread::spawn(move || {
        let mut stream = deaf.accept()?.0;
        stream.read_exact(&mut [0; 4])?;
        respond(&mut stream, 200).map(|()| stream)
    });

    while_dispatching(&[&sender], || {
        wait_until(|| hanging.count() == 4 && answered.is_finished());
        for _ in 0..50 {
            sender.publish("healthy", r#"{"evento": "nfe.autorizada", "dados": {}}"#).unwrap();
        }
        wait_until(|| healthy.count() == 50);
        // So all fifty went out before the first hanging attempt had ended.
        assert_eq!(hanging.count(), 4);
    });

    for ((url, error), endpoint) in cases.iter().zip(&endpoints) {
        let page = if *url == hanging.url { 5 } else { 1 };
        let first = sender.deliveries(ACCOUNT, endpoint, None, page).unwrap().deliveries.remove(0);
        assert_eq!(
            (first.attempts, first.status),
            (1, error.map_or(Delivered, |_| Pending)),
            "{first:?}"
        );
        assert!(
            first.last_error.as_deref().unwrap_or_default().contains(error.unwrap_or_default()),
            "{first:?}"
        );
        assert!(first.last_response.unwrap_or_default().chars().count() <= 1024);
    }
    assert_eq!(elsewhere.connections(), 0);
    let unread = sender.deliveries("deaf", &unread, None, 1).unwrap().deliveries.remove(0);
    assert_eq!((unread.status, unread.last_http_status), (Pending, Some(200)));
    assert_eq!(unread.last_error.as_deref(), Some("the request was not read within 10 s"));
}

#[test]
fn the_time_scale_divides_the_waits() {
    let (store, sink) = (Store::sqlite(), Sink::answering(500));
    let sender = store.builder(Provider::Emitza).allow_loopback().time_scale(60.0).open().unwrap();
    let delivery = sender.send_test(ACCOUNT, &create(&sender, at(&sink.url))).unwrap();
    assert_eq!(delivery.next_attempt_at.unwrap().as_second(), START + 1);
}
