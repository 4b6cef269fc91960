//! Wraps the host's handlers of SIGTERM and SIGINT.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::{mem, process, ptr};

const SIGNALS: [c_int; 2] = [libc::SIGTERM, libc::SIGINT];

/// For each of [`SIGNALS`], the host's handler and whether it takes a `siginfo_t`.
static WRAPPED: [(AtomicUsize, AtomicBool); 2] =
    [const { (AtomicUsize::new(0), AtomicBool::new(false)) }; 2];
static PROCESS: AtomicU32 = AtomicU32::new(0);
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static USERS: Mutex<usize> = Mutex::new(0);

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Make one after installing the host's handlers, and drop it before removing them. While any
/// lives, a forked child ends at its first signal, since it is not the worker.
pub struct SecondSignal(());

impl SecondSignal {
    /// Leaves a signal alone if the host has no handler for it.
    pub fn arm() -> Self {
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        if *users == 0 || PROCESS.load(SeqCst) != process::id() {
            WAS_SIGNALLED.store(false, SeqCst);
            PROCESS.store(process::id(), SeqCst);
        }
        *users += 1;
        for (signal, (handler, takes_info)) in SIGNALS.into_iter().zip(&WRAPPED) {
            change(signal, |action| {
                if ![libc::SIG_DFL, libc::SIG_IGN, wrapper()].contains(&action.sa_sigaction) {
                    handler.store(action.sa_sigaction, SeqCst);
                    takes_info.store(action.sa_flags & libc::SA_SIGINFO != 0, SeqCst);
                    action.sa_sigaction = wrapper();
                    action.sa_flags |= libc::SA_SIGINFO;
                }
            });
        }
        Self(())
    }
}

impl Drop for SecondSignal {
    fn drop(&mut self) {
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        *users -= 1;
        for (signal, (handler, takes_info)) in SIGNALS.into_iter().zip(&WRAPPED) {
            change(signal, |action| {
                if *users == 0 && action.sa_sigaction == wrapper() {
                    action.sa_sigaction = handler.load(SeqCst);
                    if !takes_info.load(SeqCst) {
                        action.sa_flags &= !libc::SA_SIGINFO;
                    }
                }
            });
        }
    }
}

/// A thread that `spawn` starts inherits the mask, and so is never chosen to handle a signal.
pub(crate) fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: both sets are plain data, and live through the calls.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        spawned
    }
}

fn change(signal: c_int, edit: impl FnOnce(&mut libc::sigaction)) {
    // SAFETY: the action is plain data, and its handler is either the host's or `on_signal`.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        edit(&mut action);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

fn wrapper() -> usize {
    on_signal as Handler as usize
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let (handler, takes_info) = &WRAPPED[usize::from(signal == SIGNALS[1])];
    // SAFETY: every call here is safe inside a signal handler. The address is that of the host's
    // handler, which is called with the arguments that it was installed for.
    unsafe {
        if PROCESS.load(SeqCst) != process::id() || WAS_SIGNALLED.swap(true, SeqCst) {
            let mut none = mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::signal(signal, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_SETMASK, &none, ptr::null_mut());
            libc::raise(signal);
            // The first process of a container outlives a signal that it does not handle.
            libc::_exit(128 + signal);
        } else if takes_info.load(SeqCst) {
            mem::transmute::<usize, Handler>(handler.load(SeqCst))(signal, info, context);
        } else {
            mem::transmute::<usize, extern "C" fn(c_int)>(handler.load(SeqCst))(signal);
        }
    }
}
