//! No PostgreSQL service file or password file crashes its parser. `PGSERVICEFILE` says where the
//! input may be written.

#![no_main]

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::{env, fs};

use fiscalhook::Inbox;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = env::var("PGSERVICEFILE").unwrap();
    let mut options = fs::File::options();
    let file = options.write(true).create(true).truncate(true).mode(0o600).open(&path);
    file.unwrap().write_all(input).unwrap();

    // This one names any host, so it is never used.
    let _ = Inbox::new("postgres://?service=shop");
    // The password file is read just before the socket is found to be missing.
    let inbox = Inbox::new(&format!("postgres://app@/shop?host=/nonexistent&passfile={path}"));
    inbox.unwrap().counts().unwrap_err();
});
