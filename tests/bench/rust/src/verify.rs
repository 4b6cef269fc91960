//! Verifying, against a bare SHA-256 of the same bytes.

use std::hint::black_box;

use fiscalhook::{Provider, Verifier, sign};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::race::{contender, race, time_each};

pub const SECRET: &str = "whsec_only_for_tests";

pub fn run(path: &str) {
    let body = &std::fs::read(path).unwrap();
    let header = &sign(SECRET, body).unwrap();
    let verifier = &Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap();

    let (event, plain): (_, Value) =
        (verifier.verify(body, header).unwrap(), serde_json::from_slice(body).unwrap());
    let note = event.note().unwrap();
    assert_eq!(
        json!([event.id(), event.r#type(), note.access_key(), note.status()]),
        json!([
            plain["id"],
            plain["evento"],
            plain["dados"]["chave_nfe"],
            plain["dados"]["status"]
        ]),
    );

    let laps = || 0..4_000_000 / body.len();
    let read = |_| {
        let event = verifier.verify(black_box(body), header).unwrap();
        let note = event.note().unwrap();
        black_box((event.id(), event.r#type(), note.access_key(), note.status()));
    };
    let contenders = vec![
        contender("sha256", || time_each(laps(), |_| Sha256::digest(black_box(body)))),
        contender("verify_signature", || {
            time_each(laps(), |_| verifier.verify_signature(black_box(body), header).unwrap())
        }),
        contender("verify", || time_each(laps(), read)),
    ];
    race(&format!("rust {}", body.len()), 101, contenders);
}
