//! No answer of a provider's API crashes `reconcile`, and the event that it gives can be stored.

#![no_main]

use std::sync::mpsc;

use fiscalhook::{Environment, Origin, Provider, Receiver};
use fiscalhook_fuzz::{SECRET, check_event, choose_provider};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((provider, answer)) = choose_provider(input) else { return };
    // A store that fails at once, since opening a real one would take most of the time.
    let builder = Receiver::builder(provider, "/nonexistent/hooks.db", Environment::Any);
    let builder = if provider == Provider::PlugNotas { builder.header("X-Token") } else { builder };
    let mut hooks = builder.deferred(true).secrets([SECRET]).unwrap();
    let (keep, seen) = mpsc::channel();
    hooks.observe(move |seen| keep.send(seen.event.clone()).unwrap());

    for kind in [None, Some("rejected")] {
        if hooks.reconcile(answer, kind, None).is_ok() {
            let event = seen.try_recv().unwrap().unwrap();
            assert_eq!(event.origin(), Origin::Query);
            assert!(event.note().is_some() && event.version().is_some());
            check_event(&event);
        }
    }
});
