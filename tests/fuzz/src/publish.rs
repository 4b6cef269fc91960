//! No envelope crashes the sender, and no field's value crashes the making of a test delivery.

#![no_main]

use std::cell::RefCell;

use fiscalhook::sender::Sender;
use fiscalhook::{Provider, testing};
use fiscalhook_fuzz::{NOW, SECRET, choose_provider};
use serde_json::value::RawValue;

/// Opening a store takes far longer than publishing, and one that is kept would fill the memory.
const RUNS_PER_STORE: u32 = 2000;

thread_local! {
    static SENDERS: RefCell<(u32, Vec<Sender>)> = RefCell::default();
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((provider, text)) = choose_provider(input) else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    if let Ok(fields) = serde_json::from_str::<&RawValue>(text) {
        let sample = testing::delivery(provider, "authorized", SECRET);
        if let Ok(delivery) = sample.data(fields).now(NOW).build() {
            serde_json::from_slice::<&RawValue>(&delivery.body).unwrap();
        }
    }
    SENDERS.with_borrow_mut(|(runs, senders)| {
        if runs.is_multiple_of(RUNS_PER_STORE) {
            let open = |provider| Sender::builder(provider, ":memory:").open().unwrap();
            *senders = [Provider::EmissorNfe, Provider::Emitza].map(open).into();
        }
        *runs += 1;
        for sender in senders.iter().filter(|sender| sender.provider() == provider) {
            if let Ok(published) = sender.publish("shop", text) {
                assert!(published.id.bytes().all(|byte| byte.is_ascii_graphic()));
            }
        }
    });
});
