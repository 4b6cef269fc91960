//! Counts Ctrl-C and Ctrl-Break, which Windows gives to the newest console handler first.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::Foundation::{FALSE, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static USERS: Mutex<usize> = Mutex::new(0);

/// Make one after installing the host's handlers, and drop it before removing them.
pub struct SecondSignal(());

impl SecondSignal {
    /// The first Ctrl-C or Ctrl-Break still goes to the host.
    pub fn arm() -> Self {
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        if *users == 0 {
            WAS_SIGNALLED.store(false, SeqCst);
            set_listening(true);
        }
        *users += 1;
        Self(())
    }
}

impl Drop for SecondSignal {
    fn drop(&mut self) {
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        *users -= 1;
        if *users == 0 {
            set_listening(false);
        }
    }
}

/// There is nothing to block: Windows starts a new thread for each console event.
pub(crate) fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}

fn set_listening(is_listening: bool) {
    // SAFETY: the handler is a plain function, and is removed when its last user is dropped.
    unsafe { SetConsoleCtrlHandler(Some(on_event), is_listening.into()) };
}

extern "system" fn on_event(event: u32) -> BOOL {
    if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) && WAS_SIGNALLED.swap(true, SeqCst) {
        // What Windows does to a process that has no handler.
        process::exit(STATUS_CONTROL_C_EXIT);
    }
    FALSE
}
