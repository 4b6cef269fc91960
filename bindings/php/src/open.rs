//! The claims and tasks that this request has yet to settle.
//!
//! `exit` skips `finally` blocks, and a fatal error skips destructors too. So they are kept here,
//! and given up when the request ends, which spares the next delivery a wait for the lease.

use std::cell::RefCell;
use std::collections::HashMap;
use std::process;
use std::rc::Rc;

use fiscalhook::Claim;

use crate::zend;

pub trait Held {
    /// Returns the lines to log.
    fn give_up(&self) -> Vec<String>;
}

impl Held for Claim {
    fn give_up(&self) -> Vec<String> {
        let failed = |error| format!("could not release {}: {error}", self.event());
        self.release().err().map(failed).into_iter().collect()
    }
}

struct Open {
    held: Rc<dyn Held>,
    /// A forked child inherits the table, but the leases stay its parent's.
    process: u32,
}

thread_local! {
    static OPEN: RefCell<HashMap<*const (), Open>> = RefCell::default();
}

pub fn keep<T: Held + 'static>(held: &Rc<T>) {
    let entry = Open { held: held.clone(), process: process::id() };
    OPEN.with_borrow_mut(|open| open.insert(Rc::as_ptr(held).cast(), entry));
}

pub fn forget<T: Held>(held: &Rc<T>) {
    OPEN.with_borrow_mut(|open| open.remove(&Rc::as_ptr(held).cast()));
}

pub fn give_up_all() {
    let own = OPEN.take().into_values().filter(|open| open.process == process::id());
    let lines: Vec<_> = own.flat_map(|open| open.held.give_up()).collect();
    for line in lines {
        zend::call("error_log", vec![&format!("fiscalhook error: {line}")]);
    }
}
