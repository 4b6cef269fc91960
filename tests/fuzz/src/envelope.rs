//! The one-pass reader agrees with `serde_json`, and an event survives a job queue.

#![no_main]

use fiscalhook::{Event, Provider, Verifier, sign_at};
use serde_json::Value;

const SECRET: &str = "whsec_fuzz";
const NOW: i64 = 1_700_000_000;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for &provider in bridge::PROVIDERS {
        let values = serde_json::json!({
            "provider": provider.as_str(),
            "body": String::from_utf8_lossy(body),
            "signed_at": "2023-11-14T22:13:20Z",
        });
        if let Ok(event) = Event::from_trusted(&values) {
            let again = Event::from_trusted(&serde_json::to_value(&event).unwrap()).unwrap();
            assert_eq!((again.id(), again.kind()), (event.id(), event.kind()));
        }
    }
    let header = sign_at(SECRET, body, NOW).unwrap();
    let plain = serde_json::from_slice::<Value>(body).ok();
    for (provider, [type_key, data_key, access_key]) in [
        (Provider::EmissorNfe, ["evento", "dados", "chave_nfe"]),
        (Provider::Emitza, ["event", "data", "accessKey"]),
    ] {
        let event = Verifier::new(provider, [SECRET]).unwrap().verify_at(body, &header, NOW).ok();
        if let Some(event) = &event {
            assert!(serde_json::from_slice::<serde::de::IgnoredAny>(body).is_ok());
            assert!(!event.to_string().contains(char::is_control));
            let values = serde_json::to_value(event).unwrap();
            assert_eq!(&Event::from_trusted(&values).unwrap(), event);
        }
        // The reader also takes some JSON that `Value` cannot hold.
        let Some(plain) = &plain else { continue };
        let text = |key: &str| plain[key].as_str().filter(|text| !text.is_empty());
        let found = event.as_ref().map(|event| (event.id(), event.r#type()));
        assert_eq!(found, text("id").zip(text(type_key)));
        let Some(event) = event else { continue };
        assert_eq!(event.data(), &plain[data_key]);
        if let (Some(note), Some(key)) = (event.note(), plain[data_key][access_key].as_str()) {
            assert!(note.access_key().is_some_and(|unprefixed| key.ends_with(unprefixed)));
        }
    }
});
