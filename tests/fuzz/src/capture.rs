//! No saved request or pasted header crashes `fiscalhook verify`, or makes it show the secret.

#![no_main]

// The command is a program and no library, so its modules are compiled here too.
#[expect(dead_code, reason = "only the command's report reads one of its fields")]
#[path = "../../../bindings/cli/src/verify/capture.rs"]
mod capture;
#[path = "../../../bindings/cli/src/verify/cause.rs"]
mod cause;
#[path = "../../../bindings/cli/src/verify/diagnose.rs"]
mod diagnose;
#[path = "../../../bindings/cli/src/verify/keys.rs"]
mod keys;
#[path = "../../../bindings/cli/src/verify/respell.rs"]
mod respell;

use capture::Capture;
use diagnose::diagnose;
use fiscalhook::{Provider, Verifier};
use fiscalhook_fuzz::{NOW, SECRET};
use keys::secret_doubt;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    secret_doubt(&String::from_utf8_lossy(input));
    let Ok(mut capture) = Capture::read(input) else { return };
    assert!(capture.body.len() <= input.len());
    let provider = capture.provider().unwrap_or(Provider::EmissorNfe);
    let Ok(verifier) = Verifier::new(provider, [SECRET]) else { return };
    let names = bridge::header_names(&verifier);
    // A token may be guessed from this file's own text.
    if let Err(error) = verifier.verify_at(&capture.body, &capture.headers, NOW) {
        for cause in diagnose(names, SECRET, &capture, NOW, &error) {
            assert!(cause.code == "token_header" || !cause.explanation.contains(SECRET));
        }
    }
    capture.set_signature(names, &String::from_utf8_lossy(input));
});
