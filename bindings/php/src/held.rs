//! A claim or a task that is given up when PHP frees the last object that has it.
//!
//! `exit` skips `finally` blocks, and a fatal error skips destructors too. But PHP frees every
//! object by the end of the request, so the next delivery does not have to wait for the lease.

use std::ops::Deref;
use std::process;

use crate::zend;

pub trait GiveUp {
    /// Settles what is still open, and returns the lines to log.
    fn give_up(&self) -> Vec<String>;
}

pub struct Held<T: GiveUp> {
    value: T,
    /// A forked child inherits the object, but the lease stays its parent's.
    process: u32,
}

impl<T: GiveUp> Held<T> {
    pub fn new(value: T) -> Self {
        Self { value, process: process::id() }
    }
}

impl<T: GiveUp> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: GiveUp> Drop for Held<T> {
    fn drop(&mut self) {
        if self.process == process::id() {
            for line in self.value.give_up() {
                zend::log_error(&format!("fiscalhook error: {line}"));
            }
        }
    }
}
