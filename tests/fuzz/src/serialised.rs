//! No text from a job queue crashes `from_trusted`, or the console's layout of a body.

#![no_main]

#[path = "../../../bindings/cli/src/console/indent.rs"]
mod indent;

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (indented, is_cut) = indent::indented(text, 100_000);
    let Ok(values) = serde_json::from_str::<Value>(text) else { return };
    assert!(is_cut || serde_json::from_str::<Value>(&indented).unwrap() == values);
    if let Ok(event) = fiscalhook::Event::from_trusted(&values) {
        fiscalhook_fuzz::check_event(&event);
    }
});
