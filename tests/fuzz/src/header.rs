//! No header crashes the parser, and none passes without the right time and tag in it.

#![no_main]

use fiscalhook::{Provider, Verifier, sign_at};

const SECRET: &str = "whsec_fuzz";
const NOW: i64 = 1_700_000_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let genuine = sign_at(SECRET, "{}", NOW).unwrap();
    let (_, tag) = genuine.split_once(",v1=").unwrap();
    // The fuzzer cannot guess a tag, so `$` stands for the right one.
    let header = input.split(|&byte| byte == b'$').collect::<Vec<_>>().join(tag.as_bytes());
    let mut headers = http::HeaderMap::new();
    let text = String::from_utf8_lossy(&header);
    headers.extend(
        http::HeaderValue::from_bytes(&header)
            .map(|value| (http::HeaderName::from_static("x-fiscal-signature"), value)),
    );

    let verifier = Verifier::new(Provider::Emitza, [SECRET]).unwrap();
    let verdicts = [
        verifier.verify_signature_at("{}", &*text, NOW),
        verifier.verify_signature_at("{}", &headers, NOW),
    ];
    for verdict in verdicts {
        match verdict {
            Ok(()) => assert!(text.contains("1700000000") && text.to_lowercase().contains(tag)),
            Err(error) => assert!(!error.to_string().contains(tag)),
        }
    }
});
