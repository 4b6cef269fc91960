//! No saved request or pasted header crashes `fiscalhook verify`, or makes it show the secret.

#![no_main]

// The command is a program and no library, so its modules are compiled here too.
#[path = "../../../bindings/cli/src/verify/capture.rs"]
mod capture;
#[path = "../../../bindings/cli/src/verify/diagnose.rs"]
mod diagnose;
#[path = "../../../bindings/cli/src/verify/respell.rs"]
mod respell;

use capture::Capture;
use diagnose::{diagnose, secret_doubt};
use fiscalhook::{Provider, Verifier};

const SECRET: &str = "whsec_fuzz";
const NOW: i64 = 1_700_000_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let provider = Provider::EmissorNfe;
    Capture::default().set_signature(provider, &String::from_utf8_lossy(input));
    secret_doubt(&String::from_utf8_lossy(input));
    let Ok(capture) = Capture::read(input) else { return };
    assert!(capture.body.len() <= input.len());
    let verifier = Verifier::new(provider, [SECRET]).unwrap();
    let error = verifier.verify_at(&capture.body, &capture.headers, NOW).unwrap_err();
    for cause in diagnose(provider, SECRET, &capture, NOW, &error) {
        assert!(!cause.explanation.contains(SECRET));
    }
});
