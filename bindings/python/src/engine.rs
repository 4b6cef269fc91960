//! The steps of receiving, for `_receiver.py`. Each writes its own log lines.

use bridge::{ReceiverArguments, Report, Step, Turn, guard};
use pyo3::prelude::*;

use crate::convert::argument;
use crate::convert::headers::HeaderReader;
use crate::error::{Failure, Result, blocking};
use crate::event::Event;
use crate::reply::{Reply, log};

/// A receiver without its handlers.
#[pyclass(frozen, module = "fiscalhook._native")]
pub struct Engine {
    core: bridge::Engine,
    headers: HeaderReader,
}

/// What a step leads to.
#[derive(IntoPyObject)]
enum Next {
    Reply(Reply),
    Begin(Event),
    Run(Job),
    Pause(f64),
}

#[pymethods]
impl Engine {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are those of `Receiver`")]
    fn new(
        provider: &Bound<'_, PyAny>,
        secrets: &Bound<'_, PyAny>,
        store: &Bound<'_, PyAny>,
        environment: &Bound<'_, PyAny>,
        deferred: &Bound<'_, PyAny>,
        tolerance: Option<&Bound<'_, PyAny>>,
        max_body: Option<&Bound<'_, PyAny>>,
        namespace: Option<&Bound<'_, PyAny>>,
        lease: Option<&Bound<'_, PyAny>>,
        retention: Option<&Bound<'_, PyAny>>,
        max_attempts: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        guard(|| {
            let fixed = (!secrets.is_callable()).then(|| argument::secrets(secrets)).transpose()?;
            let core = ReceiverArguments {
                provider: argument::provider(provider),
                secrets: fixed.as_deref().map(texts).transpose()?,
                store: &argument::store(store),
                environment: argument::as_text(environment).unwrap_or_default(),
                deferred: argument::flag("deferred", deferred)?,
                tolerance: tolerance.map(argument::number),
                max_body: max_body.map(argument::number),
                options: argument::store_options(namespace, lease, retention, max_attempts)?,
            }
            .engine()?;
            let headers = HeaderReader::new(provider.py(), core.provider());
            Ok(Self { core, headers })
        })
    }

    #[getter]
    fn provider(&self) -> &str {
        self.core.provider().as_str()
    }

    fn check_name(&self, name: &Bound<'_, PyAny>) -> Result<()> {
        guard(|| Ok(self.core.check_name(argument::text("the name in on()", name)?)?))
    }

    fn on(&self, name: &str, include_stale: &Bound<'_, PyAny>) -> Result<()> {
        guard(|| Ok(self.core.on(name, argument::flag("include_stale", include_stale)?)?))
    }

    fn check_accounts(&self, named: bool) -> Result<()> {
        Ok(self.core.check_accounts(named)?)
    }

    /// The reply to a body of this size, if that is too large.
    fn refuse_size(&self, py: Python<'_>, bytes: f64) -> PyResult<Option<Reply>> {
        self.core.check_size(bytes as usize).err().map(|error| Reply::logged(py, error)).transpose()
    }

    /// The reply when something ahead of the route has read the body and kept no copy.
    fn refuse_consumed(&self, py: Python<'_>) -> PyResult<Reply> {
        Reply::logged(py, bridge::body_not_raw())
    }

    fn lookup_failed(&self, error: &Bound<'_, PyAny>, trace: &str) -> PyResult<Reply> {
        let report = self.core.lookup_failed(&argument::failure(error));
        Reply::logged(error.py(), with_trace(report, trace))
    }

    /// Verifies a request, with no I/O. `found` is what the function of the account gave.
    fn admit(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        account: Option<&Bound<'_, PyAny>>,
        found: &Bound<'_, PyAny>,
        now: Option<&Bound<'_, PyAny>>,
    ) -> Result<Next> {
        let admitted = guard(|| {
            Ok(self.core.admit(
                &argument::body(body)?,
                &self.headers.scan(headers)?,
                argument::optional_text("account", account)?,
                texts(&argument::secrets(found)?)?,
                Some(argument::now(now)?),
            )?)
        });
        match admitted {
            Ok(event) => Ok(Next::Begin(event.into())),
            Err(Failure::Core(error)) => Ok(Next::Reply(Reply::logged(body.py(), error)?)),
            Err(failure) => Err(failure),
        }
    }

    fn begin(&self, py: Python<'_>, event: &Bound<'_, PyAny>) -> Result<Next> {
        let event = Event::core(event)?;
        let step = blocking(py, || Ok(self.core.begin(event)));
        Ok(match step.unwrap_or_else(|error| Step::Reply(error.into())) {
            Step::Run(job) => Next::Run(Job(job)),
            Step::Reply(report) => Next::Reply(Reply::logged(py, report)?),
        })
    }

    /// The worker's next job, or the seconds to rest, or None to stop.
    fn turn(&self, py: Python<'_>, until_idle: &Bound<'_, PyAny>) -> Result<Option<Next>> {
        let until_idle = argument::flag("until_idle", until_idle)?;
        Ok(match blocking(py, || self.core.turn(until_idle))? {
            Turn::Run(job) => Some(Next::Run(Job(job))),
            Turn::Pause(pause, logs) => {
                log(py, &logs)?;
                Some(Next::Pause(pause.as_secs_f64()))
            }
            Turn::Stop => None,
        })
    }

    /// Records that a worker's job was handled. With `go_on`, it may return the next one to run.
    fn follow(&self, py: Python<'_>, job: &Job, go_on: bool) -> Result<Option<Job>> {
        let (logs, next) = blocking(py, || Ok(self.core.follow(&job.0, go_on)))?;
        log(py, &logs)?;
        Ok(next.map(Job))
    }
}

/// A claimed event on its way through the handlers.
#[pyclass(frozen, module = "fiscalhook._native")]
pub struct Job(Box<bridge::Job>);

#[pymethods]
impl Job {
    #[getter]
    fn event(&self) -> Event {
        self.0.event().clone().into()
    }

    #[getter]
    fn handlers(&self) -> Vec<usize> {
        self.0.handlers().to_vec()
    }

    fn finish(
        &self,
        py: Python<'_>,
        error: Option<&Bound<'_, PyAny>>,
        trace: &str,
    ) -> PyResult<Reply> {
        let failure = error.map(argument::failure);
        let report = blocking(py, || Ok(self.0.finish(failure.as_deref())));
        Reply::logged(py, with_trace(report.unwrap_or_else(Report::from), trace))
    }
}

fn texts<'a>(secrets: &'a [Bound<'_, PyAny>]) -> Result<Vec<&'a str>> {
    secrets.iter().map(argument::secret).collect()
}

/// A report's first line is the one about the failure.
fn with_trace(mut report: Report, trace: &str) -> Report {
    if let Some(first) = report.logs.first_mut() {
        first.message.push_str(trace);
    }
    report
}
