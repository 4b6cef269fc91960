//! No header crashes any scheme's parser, and none passes without the right time and tag in it.

#![no_main]

use bridge::{HeaderNames, SchemeKind};
use fiscalhook::{Provider, Verifier};
use fiscalhook_fuzz::{NOW, SECRET, choose_provider};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((provider, input)) = choose_provider(input) else { return };
    let (verifier, scheme) = (verifier(provider), bridge::scheme_kind(provider));
    let names = bridge::header_names(&verifier);
    let tag = genuine_tag(names, scheme);
    // The fuzzer cannot guess a tag, so `$` stands for the right one.
    let input = Vec::from_iter(input.split(|&byte| byte == b'$')).join(tag.as_bytes());
    // Each line is the value of the scheme's next header. Further lines repeat the headers.
    let lines = input.split(|&byte| byte == b'\n');
    let headers = Vec::from_iter(Vec::from_iter(names.all()).into_iter().cycle().zip(lines));

    let text = String::from_utf8_lossy(&input).to_lowercase();
    let has_time = matches!(scheme, SchemeKind::Timestamped | SchemeKind::StandardWebhooks);
    match verifier.verify_signature_at("{}", &headers, NOW) {
        Ok(()) => {
            assert!(text.contains(&tag.to_lowercase()));
            assert!(!has_time || text.contains(&NOW.to_string()));
        }
        Err(error) => assert!(!error.to_string().contains(&tag)),
    }
});

fn verifier(provider: Provider) -> Verifier {
    Verifier::new(provider, [SECRET])
        .or_else(|_| Verifier::with_header(provider, [SECRET], "X-Token"))
        .unwrap()
}

/// The part of a genuine request's signature that only the secret gives.
fn genuine_tag(names: HeaderNames, scheme: SchemeKind) -> String {
    let key = bridge::TrialKey::of_secret(names, SECRET).unwrap();
    let (_, value) = key.sign("id", b"{}", NOW).swap_remove(0);
    let separator = if scheme == SchemeKind::StandardWebhooks { ',' } else { '=' };
    value.rsplit(separator).next().unwrap().to_owned()
}
