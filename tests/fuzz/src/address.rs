//! No store's address crashes the parser, and no message shows a password, however it is written.
//! Nothing is dialled, since a store connects on first use.

#![no_main]

use fiscalhook::Dedup;

const SCHEMES: [&str; 6] = ["postgres", "mysql", "redis", "rediss", "unix", "sqlite"];
const PASSWORD: &str = "hunter2";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Dedup::new(text);

    // The password's start, its end, and all that follows it.
    let mut parts = text.splitn(3, '\n');
    let [start, end, rest] = [(); 3].map(|()| parts.next().unwrap_or_default());
    if text.contains(PASSWORD) {
        return;
    }
    let password = format!("{start}{PASSWORD}{end}");
    for scheme in SCHEMES {
        let urls = [
            format!("{scheme}://app:{password}@{rest}"),
            format!("{scheme}://db/{rest}?password={password}"),
        ];
        for url in urls {
            let shown = Dedup::new(&url).map_or_else(|it| it.to_string(), |it| format!("{it:?}"));
            assert!(!shown.contains(PASSWORD), "{url:?} gave {shown:?}");
        }
    }
});
