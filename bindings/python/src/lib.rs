//! `fiscalhook._native`: converts Python's values for the core, and the core's for Python.
//!
//! Arguments are taken as any object and checked in [`convert`], so that a wrong type gets the
//! core's error instead of a `TypeError`.

#![forbid(unsafe_code)]

mod convert;
mod dedup;
mod engine;
mod error;
mod event;
mod fiscal;
mod history;
mod inbox;
mod note;
mod reply;
mod report;
mod seen;
mod sender;
mod task;
mod testing;
mod verifier;
mod worker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        dedup::{Claim, Dedup},
        engine::Engine,
        error::{config_error, not_a_handler},
        event::Event,
        fiscal::{AccessKey, Cnpj},
        history::HistoryEntry,
        inbox::{Entry, Inbox},
        note::Note,
        reply::Reply,
        report::{Report, failed_observer_line, signal_line},
        seen::{
            first_time_insert, first_time_prune_statement, first_time_schema, first_time_statement,
            outside_transaction,
        },
        sender::{RetrySchedule, sign},
        task::{Task, retry_delay},
        testing::delivery,
        verifier::Verifier,
        worker::{SecondSignal, Worker, not_receivers},
    };

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        Note::add_properties(module.py())
    }

    #[pymodule_export]
    const MYSQL_DUPLICATE_KEY: u32 = bridge::MYSQL_DUPLICATE_KEY;
}
