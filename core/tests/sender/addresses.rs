//! The address policy. These tests register URLs, which dials nothing, and deliver only to loopback.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use fiscalhook::Provider;
use fiscalhook::sender::{Sender, SenderError};

use crate::fixture::*;
use crate::sink::Sink;

const PUBLIC: &str = "93.184.215.14";

fn parse(addresses: &str) -> Vec<IpAddr> {
    addresses.split_whitespace().map(|address| address.parse().unwrap()).collect()
}

fn register(url: &str, resolves_to: &str, allow_loopback: bool) -> Result<String, SenderError> {
    let answer = parse(resolves_to);
    let builder =
        Sender::builder(Provider::Emitza, ":memory:").resolver(move |_| Ok(answer.clone()));
    let sender = if allow_loopback { builder.allow_loopback() } else { builder }.open()?;
    Ok(sender.create_endpoint(ACCOUNT, at(url))?.0.url)
}

#[test]
fn both_ends_of_every_reserved_range_are_refused_even_beside_a_public_address() {
    let reserved = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 \
        168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 192.0.0.255 \
        192.0.2.0 192.0.2.255 192.88.99.0 192.88.99.255 192.168.0.0 192.168.255.255 198.18.0.0 \
        198.19.255.255 198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0 \
        255.255.255.255 :: ::ffff:127.0.0.1 ::ffff:93.184.215.14 64:ff9b::a00:1 fc00::1 fe80::1 \
        ff02::1 1fff:: 4000:: 2001:: 2001:1ff:: 2001:db8:: 2002:a00:1:: 3fff:: 3fff:fff::";
    for address in parse(reserved) {
        let result = register("https://example.com/", &format!("{PUBLIC} {address}"), true);
        assert_refused(result, "url", "public addresses only");
    }
}

#[test]
fn their_public_neighbours_are_accepted() {
    let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 \
        128.0.0.0 168.63.129.17 172.15.255.255 172.32.0.0 192.0.1.0 192.169.0.0 198.17.255.255 \
        198.20.0.0 223.255.255.255 2001:200:: 2003:: 3fff:1000::";
    let url = register(" HTTPS://Example.com/hooks?a=1\n", public, false);
    assert_eq!(url.unwrap(), "HTTPS://Example.com/hooks?a=1");
}

#[test]
fn a_url_that_breaks_a_rule_is_refused_with_the_rule() {
    let long = |length: usize| format!("https://example.com/{}", "a".repeat(length - 20));
    assert!(register(&long(500), PUBLIC, false).is_ok());
    for (url, resolves_to, mentions) in [
        (long(501).as_str(), PUBLIC, "500 characters"),
        ("http://example.com/", PUBLIC, "https://"),
        ("ftp://example.com/", PUBLIC, "https://"),
        ("example.com/hooks", PUBLIC, "not a URL"),
        ("https://user@example.com/", PUBLIC, "password"),
        ("https://:secret@example.com/", PUBLIC, "password"),
        ("https://example.com/a\r\nX-Forged: 1", PUBLIC, "control character"),
        ("https://example.com/", "", "does not resolve"),
        ("https://example.com/", "2606:2800::1", "IPv4"),
        ("https://localhost/", "127.0.0.1", "public"),
        ("https://127.1/", PUBLIC, "public"),
        ("https://2130706433/", PUBLIC, "public"),
        ("https://0x7f.1/", PUBLIC, "public"),
        ("https://0177.0.0.1/", PUBLIC, "public"),
        ("https://[::1]/", PUBLIC, "public"),
    ] {
        assert_refused(register(url, resolves_to, false), "url", mentions);
    }
}

#[test]
fn the_development_option_allows_plain_http_to_loopback_alone() {
    assert!(register("http://localhost:8000/", "::1 127.0.0.1", true).is_ok());
    for resolves_to in [PUBLIC, &format!("127.0.0.1 {PUBLIC}")] {
        assert_refused(register("http://example.com/", resolves_to, true), "url", "https://");
    }
}

#[test]
fn a_host_that_turns_private_is_refused_at_delivery_with_no_connection() {
    let (store, sink) = (Store::sqlite(), Sink::answering(200));
    let answer = Arc::new(Mutex::new(parse(PUBLIC)));
    let current = Arc::clone(&answer);
    let builder = store.builder(Provider::EmissorNfe);
    let sender = builder.resolver(move |_| Ok(current.lock().unwrap().clone())).open().unwrap();
    let endpoint = create(&sender, at(&format!("https://shop.example:{}/", sink.port)));

    *answer.lock().unwrap() = parse("127.0.0.1");
    publish(&sender);
    sender.dispatch_until_idle().unwrap();
    sender.send_test(ACCOUNT, &endpoint).unwrap();

    let errors: Vec<_> =
        history(&sender, &endpoint).into_iter().flat_map(|it| it.last_error).collect();
    assert_eq!(errors, ["the URL is refused: its host must resolve to public addresses only"; 2]);
    assert_eq!(sink.connections(), 0);
}

#[test]
fn the_connection_goes_to_the_checked_address_and_an_open_one_is_checked_again() {
    let (store, sink) = (Store::sqlite(), Sink::answering(200));
    let answer = Arc::new(Mutex::new(parse("::1 127.0.0.1")));
    let current = Arc::clone(&answer);
    let builder = store.builder(Provider::EmissorNfe).allow_loopback();
    let sender = builder.resolver(move |_| Ok(current.lock().unwrap().clone())).open().unwrap();
    let endpoint = create(&sender, at(&format!("http://localhost:{}/", sink.port)));
    assert_eq!(sender.send_test(ACCOUNT, &endpoint).unwrap().last_error, None);

    *answer.lock().unwrap() = parse("::1");
    assert!(sender.send_test(ACCOUNT, &endpoint).unwrap().last_error.unwrap().contains("IPv4"));
    assert_eq!(sink.count(), 1);
}

#[test]
fn a_sandboxs_loopback_endpoint_is_refused_once_the_option_is_off() {
    let (store, sink) = (Store::sqlite(), Sink::answering(200));
    let endpoint = create(&store.sender(), at(&sink.url));
    let strict = store.builder(Provider::EmissorNfe).open().unwrap();
    assert!(strict.send_test(ACCOUNT, &endpoint).unwrap().last_error.unwrap().contains("refused"));
    assert_eq!(sink.connections(), 0);
}
