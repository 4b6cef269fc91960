//! Text that people type: whatever parses can be taken apart, and parses again from what it prints.

#![no_main]

#[path = "../../../bindings/cli/src/recover/since.rs"]
mod since;

use std::hint::black_box;

use fiscalhook::{AccessKey, Cnpj};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(time) = since::parse(text) {
        assert_eq!(since::parse(&time.to_string()), Ok(time));
    }
    if let Ok(cnpj) = Cnpj::parse(text) {
        assert_eq!([cnpj.root(), cnpj.branch(), cnpj.check_digits()].concat(), cnpj.as_str());
        assert_eq!(Cnpj::parse(&cnpj.formatted()), Ok(cnpj));
    }
    if let Ok(key) = AccessKey::parse(text) {
        assert!((1..=12).contains(&key.month()));
        black_box((key.uf(), key.municipality(), key.year(), key.issuer(), key.model()));
        black_box((key.series(), key.number(), key.emission_type(), key.code(), key.check_digit()));
        assert_eq!(AccessKey::parse(key.as_str()), Ok(key));
    }
});
