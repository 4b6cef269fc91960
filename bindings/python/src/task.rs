//! A delivery or a worker, as `_host.py` drives it.

use bridge::{Log, Step};
use pyo3::prelude::*;

use crate::convert::argument;
use crate::error::{Result, split};
use crate::event::Event;
use crate::reply::Reply;

/// One delivery, or one run of a worker. The core's `Task` says what each method is for.
#[pyclass(module = "fiscalhook._native")]
pub struct Task(pub bridge::Task);

/// What comes with a step's name.
#[derive(IntoPyObject)]
pub enum Argument {
    Account(String),
    Job(Event, Vec<usize>),
    Seconds(f64),
    Reply(Reply),
}

#[pymethods]
impl Task {
    /// Writes any log lines that are due, and returns the step after them.
    pub fn next(&mut self, py: Python<'_>, stop: bool) -> Result<(&'static str, Option<Argument>)> {
        loop {
            return Ok(match self.0.next(stop)? {
                Step::FindAccount => ("account", None),
                Step::FindSecrets(account) => ("secrets", Some(Argument::Account(account))),
                Step::FindEnvironment(account) => ("environment", Some(Argument::Account(account))),
                Step::RunHandlers(event, routes) => {
                    ("handlers", Some(Argument::Job(event.into(), routes)))
                }
                Step::CallStore => ("store", None),
                Step::Sleep(pause) => ("sleep", Some(Argument::Seconds(pause.as_secs_f64()))),
                Step::Done(reply) => ("done", reply.map(|reply| Argument::Reply(Reply(reply)))),
                Step::Observe(observation) => {
                    observation.log().map(|line| log(py, line)).transpose()?;
                    continue;
                }
            });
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

    fn failed(&mut self, error: &Bound<'_, PyAny>, trace: &Bound<'_, PyAny>) {
        self.0.failed(failure(error, trace));
    }

    fn abandon(&mut self, error: &Bound<'_, PyAny>, trace: &Bound<'_, PyAny>) {
        self.0.abandon(failure(error, trace));
    }
}

/// A trace is taken as any object, since a file's name in it may not be UTF-8.
fn failure(error: &Bound<'_, PyAny>, trace: &Bound<'_, PyAny>) -> bridge::Failure {
    bridge::Failure { message: argument::failure(error), trace: trace.to_string() }
}

pub fn log(py: Python<'_>, Log { level, message }: Log) -> PyResult<()> {
    let logger = py.import("logging")?.call_method1("getLogger", ("fiscalhook",))?;
    logger.call_method1(level.as_str(), (message,)).map(drop)
}
