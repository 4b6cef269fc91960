//! A worker, as `_worker.py` drives it. The core's `Worker` says what each method is for.

use std::sync::Arc;

use bridge::{Watchdog, WorkArguments, WorkStep};
use pyo3::prelude::*;

use crate::convert::argument;
use crate::engine::Engine;
use crate::error::Result;
use crate::report::{Report, log};
use crate::task::{Task, failure};

#[pyclass(module = "fiscalhook._native")]
pub struct Worker {
    core: bridge::Worker,
    watchdog: Option<Watchdog>,
}

/// What comes with a step's name.
#[derive(IntoPyObject)]
enum Argument {
    Run(usize, Task),
    Seconds(f64),
    Report(usize, Report),
    Summary(u64, u64, u64),
}

#[pymethods]
impl Worker {
    #[new]
    fn new(
        engines: Vec<PyRef<'_, Engine>>,
        concurrency: &Bound<'_, PyAny>,
        max_seconds: Option<&Bound<'_, PyAny>>,
        until_idle: &Bound<'_, PyAny>,
        is_async: bool,
    ) -> Result<Self> {
        let arguments = WorkArguments {
            concurrency: Some(argument::number(concurrency)),
            max_seconds: max_seconds.map(argument::number),
            until_idle: argument::flag("until_idle", until_idle)?,
            is_async,
        };
        let engines: Vec<_> = engines.iter().map(|engine| Arc::clone(&engine.core)).collect();
        Ok(Self { core: arguments.worker(&engines)?, watchdog: None })
    }

    fn next(&mut self, stop: bool) -> Result<(&'static str, Option<Argument>)> {
        Ok(match self.core.next_step(stop)? {
            WorkStep::Run(number, task) => ("run", Some(Argument::Run(number, Task(*task)))),
            WorkStep::CallStore => ("store", None),
            WorkStep::Wait(pause) => ("wait", Some(Argument::Seconds(pause.as_secs_f64()))),
            WorkStep::Report(number, report) => {
                ("report", Some(Argument::Report(number, Report(*report))))
            }
            WorkStep::Done(did) => {
                ("done", Some(Argument::Summary(did.handled, did.failed, did.dead)))
            }
        })
    }

    /// Other threads run Python meanwhile.
    fn call_store(&mut self, py: Python<'_>) {
        py.detach(|| self.core.call_store());
    }

    fn abandon(&mut self, error: &Bound<'_, PyAny>) {
        self.core.abandon(&failure(error));
    }

    fn watch(&mut self) {
        let write = |line| drop(Python::attach(|py| log(py, line)));
        self.watchdog = Some(bridge::watch(&self.core, write));
    }

    /// The watchdog's thread may be waiting to run Python.
    fn unwatch(&mut self, py: Python<'_>) {
        py.detach(|| self.watchdog = None);
    }
}

/// The bridge's `SecondSignal`, until it is disarmed.
#[pyclass(module = "fiscalhook._native")]
pub struct SecondSignal(Option<bridge::SecondSignal>);

#[pymethods]
impl SecondSignal {
    #[new]
    fn new() -> Self {
        Self(Some(bridge::SecondSignal::arm()))
    }

    fn disarm(&mut self) {
        self.0 = None;
    }
}

#[pyfunction]
pub fn not_receivers(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    crate::error::exception(py, &bridge::not_receivers())
}
