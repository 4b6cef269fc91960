//! The `fiscalhook` PHP extension. `stubs/` documents what it declares.
//!
//! Each module declares a few classes, and converts their arguments and results. What talks to the
//! engine is in [`zend`]. The only other unsafe code is in [`connection`].

#![deny(unsafe_code)]

mod arguments;
mod claim;
#[allow(unsafe_code)]
mod connection;
mod dedup;
mod engine;
mod event;
mod exception;
mod fiscal;
mod held;
mod history;
mod plain;
mod report;
mod sender;
mod task;
mod verifier;
mod worker;
#[allow(unsafe_code)]
mod zend;

use ext_php_rs::error::Result;
use ext_php_rs::prelude::{ModuleBuilder, php_module};

#[php_module]
#[php(startup = startup)]
pub fn module(module: ModuleBuilder) -> ModuleBuilder {
    module.name("fiscalhook").function(sender::SIGN.builder())
}

fn startup(_type: i32, _module_number: i32) -> i32 {
    match bridge::guard(|| Ok::<_, fiscalhook::Error>(register())) {
        Ok(Ok(())) => 0,
        _ => -1,
    }
}

fn register() -> Result<()> {
    bridge::keep_stores_open();
    sender::SIGN.hide_secrets(None);
    exception::register()?;
    zend::register::<event::Note>()?;
    zend::register::<fiscalhook::Event>()?;
    zend::register::<fiscalhook::Verifier>()?;
    zend::register::<claim::Claim>()?;
    zend::register::<fiscalhook::Dedup>()?;
    zend::register::<fiscalhook::Entry>()?;
    zend::register::<fiscalhook::HistoryEntry>()?;
    zend::register::<fiscalhook::Inbox>()?;
    zend::register::<task::Task>()?;
    zend::register::<worker::Worker>()?;
    zend::register::<engine::Engine>()?;
    zend::register::<connection::Connection>()?;
    zend::register::<fiscalhook::Cnpj>()?;
    zend::register::<fiscalhook::AccessKey>()?;
    zend::register::<fiscalhook::RetrySchedule>()?;
    zend::register::<sender::Testing>()
}
