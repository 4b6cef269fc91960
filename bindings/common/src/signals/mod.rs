//! Makes a second request to stop end the process, whatever its handlers are doing.
//!
//! Python, Node and PHP all run a signal's handler between two steps of their own code. A handler of
//! an event that is stuck in a C library, or in a loop, never lets them. So a native handler goes in
//! front of the host's. It passes on the first signal, and ends the process itself on the second.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

pub use os::SecondSignal;
pub(crate) use os::with_signals_blocked;
