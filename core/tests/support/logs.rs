//! Reads what a receiver logs, as a user's own logger would.

use std::cell::RefCell;

use log::{Level, LevelFilter, Log, Metadata, Record};

thread_local! {
    static LINES: RefCell<Vec<(Level, String)>> = const { RefCell::new(Vec::new()) };
}

struct Collector;

impl Log for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "fiscalhook"
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            LINES.with_borrow_mut(|lines| lines.push((record.level(), record.args().to_string())));
        }
    }

    fn flush(&self) {}
}

/// The lines that `work` logs on this thread.
pub fn logged<T>(work: impl FnOnce() -> T) -> Vec<(Level, String)> {
    // It fails only if an earlier call has set it.
    let _ = log::set_logger(&Collector);
    log::set_max_level(LevelFilter::Info);
    LINES.take();
    work();
    LINES.take()
}
