//! A delivery or an attempt, as `_host.py` drives it.

use std::sync::Arc;

use bridge::Step;
use pyo3::prelude::*;

use crate::convert::argument;
use crate::error::{Result, split};
use crate::event::Event;
use crate::reply::Reply;
use crate::report::{Raised, Report};

/// One delivery, or one attempt of a worker. The core's `Task` says what each method is for.
#[pyclass(module = "fiscalhook._native")]
pub struct Task(pub bridge::Task);

/// What comes with a step's name.
#[derive(IntoPyObject)]
pub enum Argument {
    Account(String),
    Job(Event, Vec<usize>),
    Seconds(f64),
    Reply(Reply),
    Report(Report),
}

#[pymethods]
impl Task {
    fn next(&mut self) -> (&'static str, Option<Argument>) {
        match self.0.next_step() {
            Step::FindAccount => ("account", None),
            Step::FindSecrets(account) => ("secrets", Some(Argument::Account(account))),
            Step::FindEnvironment(account) => ("environment", Some(Argument::Account(account))),
            Step::RunHandlers(event, routes) => {
                ("handlers", Some(Argument::Job(event.into(), routes)))
            }
            Step::CallStore => ("store", None),
            Step::Sleep(pause) => ("sleep", Some(Argument::Seconds(pause.as_secs_f64()))),
            Step::Report(report) => ("report", Some(Argument::Report(Report(report)))),
            Step::Done(reply) => ("done", reply.map(|reply| Argument::Reply(Reply(reply)))),
        }
    }

    /// Other threads run Python meanwhile.
    fn call_store(&mut self, py: Python<'_>) {
        py.detach(|| self.0.call_store());
    }

    /// Reports that the user's code for the step of this name returned `value`.
    fn returned(&mut self, step: &str, value: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
        match step {
            "account" => self.0.found_account(split(argument::optional_text("account", value))?),
            "secrets" => {
                let found = value.map(argument::secrets).transpose()?.unwrap_or_default();
                self.0.found_secrets(split(argument::secret_texts(&found))?);
            }
            "environment" => self.0.found_environment(value.map_or("", argument::name).parse()),
            _ => self.0.handled(),
        }
        Ok(())
    }

    fn failed(&mut self, error: &Bound<'_, PyAny>) {
        self.0.failed(failure(error));
    }

    fn put_off(&mut self, seconds: f64) -> Result<()> {
        self.0.put_off(bridge::retry_delay(seconds)?);
        Ok(())
    }

    fn abandon(&mut self, error: &Bound<'_, PyAny>) {
        self.0.abandon(failure(error));
    }
}

/// It has no trace, because `_reports.py` gives the logger the exception itself.
pub fn failure(error: &Bound<'_, PyAny>) -> bridge::Failure {
    let thrown = Arc::new(Raised::new(error));
    bridge::Failure { thrown: Some(thrown), ..argument::failure(error).into() }
}

/// Checks the argument of `RetryLater`.
#[pyfunction]
pub fn retry_delay(seconds: &Bound<'_, PyAny>) -> Result<f64> {
    Ok(bridge::retry_delay(argument::number(seconds))?.as_secs_f64())
}
