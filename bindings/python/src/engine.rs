//! The part of a `Receiver` that is not Python: it makes the tasks that `_host.py` drives.

use std::sync::Arc;

use bridge::{Account, ReceiverArguments, guard};
use pyo3::prelude::*;

use crate::convert::argument;
use crate::convert::headers::HeaderReader;
use crate::error::{Result, split};
use crate::task::Task;

/// A receiver without its handlers.
#[pyclass(frozen, module = "fiscalhook._native")]
pub struct Engine {
    pub core: Arc<bridge::Engine>,
    headers: HeaderReader,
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
        header: Option<&Bound<'_, PyAny>>,
        once_per_state: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        guard(|| {
            let fixed = (!secrets.is_callable()).then(|| argument::secrets(secrets)).transpose()?;
            let core = ReceiverArguments {
                provider: argument::name(provider),
                secrets: fixed.as_deref().map(argument::secret_texts).transpose()?,
                store: &argument::store(store),
                environment: (!environment.is_callable()).then(|| argument::name(environment)),
                header: argument::optional_text("header", header)?,
                once_per_state: once_per_state
                    .map(|it| argument::flag("once_per_state", it))
                    .transpose()?,
                deferred: argument::flag("deferred", deferred)?,
                tolerance: tolerance.map(argument::number),
                max_body: max_body.map(argument::number),
                options: argument::store_options(namespace, lease, retention, max_attempts)?,
            }
            .engine()?;
            let headers = HeaderReader::new(provider.py(), core.names());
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

    fn advance_clock(&self, seconds: &Bound<'_, PyAny>) -> Result<()> {
        Ok(self.core.advance_clock(bridge::seconds("seconds", argument::number(seconds))?)?)
    }

    /// The task that refuses a body of this size, if that is too large.
    fn refuse_size(&self, bytes: f64) -> Option<Task> {
        let error = self.core.check_size(bytes as usize).err()?;
        Some(Task(bridge::Task::refusal(&self.core, error)))
    }

    /// The task for when something ahead of the route has read the body and kept no copy.
    fn refuse_consumed(&self) -> Task {
        Task(bridge::Task::refusal(&self.core, bridge::body_not_raw()))
    }

    /// With `find_account`, the task asks for the account, and `account` is not read.
    fn delivery(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        account: Option<&Bound<'_, PyAny>>,
        find_account: bool,
        now: Option<&Bound<'_, PyAny>>,
    ) -> Result<Task> {
        let read = guard(|| {
            let now = argument::now(body.py(), now)?;
            let (body, headers) = (argument::body(body)?, self.headers.scan(headers)?);
            let account = match find_account {
                true => Account::FromRequest,
                false => Account::Given(argument::optional_text("account", account)?),
            };
            Ok((self.core.request(&body, &headers, Some(now))?, account))
        });
        Ok(Task(bridge::delivery_task(&self.core, split(read)?)?))
    }

    fn query(
        &self,
        note: &Bound<'_, PyAny>,
        kind: Option<&Bound<'_, PyAny>>,
        account: Option<&Bound<'_, PyAny>>,
    ) -> Result<Task> {
        guard(|| {
            Ok(Task(bridge::query_task(
                &self.core,
                split(argument::body(note))?.ok().as_deref(),
                argument::optional_text("kind", kind)?,
                argument::optional_text("account", account)?,
                Some(argument::now(note.py(), None)?),
            )?))
        })
    }
}
