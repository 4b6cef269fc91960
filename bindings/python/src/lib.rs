//! `fiscalhook._native`: converts Python's values for the core, and the core's for Python.
//!
//! Arguments are taken as any object and checked in [`convert`], so that a wrong type gets the
//! core's error instead of a `TypeError`.

#![forbid(unsafe_code)]

mod convert;
mod error;
mod event;
mod fiscal;
mod note;
mod sender;
mod testing;
mod verifier;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        event::Event,
        fiscal::{AccessKey, Cnpj},
        note::Note,
        sender::{RetrySchedule, sign},
        testing::delivery,
        verifier::Verifier,
    };
}
