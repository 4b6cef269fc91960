//! No body crashes a provider's decoder, and the one-pass reader agrees with `serde_json`.

#![no_main]

use fiscalhook::{Event, Provider};
use fiscalhook_fuzz::{check_event, choose_provider};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((provider, body)) = choose_provider(input) else { return };
    let Ok(body) = str::from_utf8(body) else {
        return assert!(!bridge::is_body_of(provider, body));
    };
    let values =
        json!({"provider": provider.as_str(), "body": body, "signed_at": "2023-11-14T22:13:20Z"});
    let event = Event::from_trusted(&values).ok();
    if let Some(event) = &event {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok());
        // JavaScript must hold it exactly.
        assert!(event.version().is_none_or(|version| (0..1 << 53).contains(&version)));
        check_event(event);
    }

    // The reader also takes some JSON that `Value` cannot hold.
    let Ok(plain) = serde_json::from_str::<Value>(body) else { return };
    let [type_key, data_key, access_key] = match provider {
        Provider::EmissorNfe => ["evento", "dados", "chave_nfe"],
        Provider::Emitza => ["event", "data", "accessKey"],
        // The others refuse no object.
        _ => return assert_eq!(event.is_some(), plain.is_object()),
    };
    let text = |key: &str| plain[key].as_str().filter(|text| !text.is_empty());
    let found = event.as_ref().map(|event| (event.id(), event.r#type()));
    assert_eq!(found, text("id").zip(text(type_key)));
    let Some(event) = event else { return };
    assert_eq!(event.data(), &plain[data_key]);
    if let (Some(note), Some(key)) = (event.note(), plain[data_key][access_key].as_str()) {
        assert!(note.access_key().is_some_and(|unprefixed| key.ends_with(unprefixed)));
    }
});
