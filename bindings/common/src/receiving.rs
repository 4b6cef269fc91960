//! The stores and the receiver, for the bindings.

use std::sync::Arc;

use fiscalhook::internal::{Account, Engine, Request, Task, receiver_builder};
use fiscalhook::{Filter, Result, StoreOptions};

use crate::{count, invalid_config, seconds, wrong_type};

/// The options of `Dedup` and `Inbox`, as a dynamic language gives them.
#[derive(Debug, Default, Clone)]
pub struct StoreArguments {
    /// See [`StoreOptions::namespace`].
    pub namespace: Option<String>,
    /// In seconds.
    pub lease: Option<f64>,
    /// In seconds.
    pub retention: Option<f64>,
    /// See [`StoreOptions::max_attempts`].
    pub max_attempts: Option<f64>,
}

impl StoreArguments {
    /// Checks them, and fills in the defaults.
    pub fn options(self) -> Result<StoreOptions> {
        let mut options = StoreOptions::default();
        if let Some(namespace) = self.namespace {
            options = options.namespace(namespace);
        }
        if let Some(lease) = self.lease {
            options = options.lease(seconds("lease", lease)?);
        }
        if let Some(retention) = self.retention {
            options = options.retention(seconds("retention", retention)?);
        }
        if let Some(max_attempts) = self.max_attempts {
            options = options.max_attempts(count("max_attempts", max_attempts)?);
        }
        Ok(options)
    }
}

/// The arguments of `Receiver`. A missing store or environment is passed as empty text.
#[derive(Default)]
pub struct ReceiverArguments<'a> {
    /// The provider's name.
    pub provider: &'a str,
    /// `None` when the secrets are a function of the account.
    pub secrets: Option<Vec<&'a str>>,
    /// The store's path or URL.
    pub store: &'a str,
    /// The environment's name, or `None` when it is a function of the account.
    pub environment: Option<&'a str>,
    /// The name of a token's header.
    pub header: Option<&'a str>,
    /// `None` leaves it to the provider.
    pub once_per_state: Option<bool>,
    /// Whether events go to the inbox.
    pub deferred: bool,
    /// In seconds.
    pub tolerance: Option<f64>,
    /// In bytes.
    pub max_body: Option<f64>,
    /// The store's options.
    pub options: StoreArguments,
}

impl ReceiverArguments<'_> {
    /// Checks them, and builds the receiver's engine.
    pub fn engine(self) -> Result<Arc<Engine>> {
        let provider = self.provider.parse()?;
        let environment = self.environment.map(str::parse).transpose()?;
        let mut builder = receiver_builder(provider, self.store, environment)
            .deferred(self.deferred)
            .options(self.options.options()?);
        if let Some(header) = self.header {
            builder = builder.header(header);
        }
        if let Some(once_per_state) = self.once_per_state {
            builder = builder.once_per_state(once_per_state);
        }
        if let Some(tolerance) = self.tolerance {
            builder = builder.tolerance(seconds("tolerance", tolerance)?);
        }
        if let Some(max_body) = self.max_body {
            builder = builder.max_body(count("max_body", max_body)? as usize);
        }
        Engine::new(builder, self.secrets)
    }
}

/// The task for a request, or for the error that came of reading it.
pub fn delivery_task(engine: &Arc<Engine>, read: Result<(Request, Account)>) -> Result<Task> {
    match read {
        Ok((request, account)) => Task::delivery(engine, request, account),
        Err(error) => Ok(Task::refusal(engine, error)),
    }
}

/// The task of `Receiver.reconcile`. `note` is `None` if it was neither bytes nor text.
pub fn query_task(
    engine: &Arc<Engine>,
    note: Option<&[u8]>,
    kind: Option<&str>,
    account: Option<&str>,
    now: Option<i64>,
) -> Result<Task> {
    let unparsed = || wrong_type("note", "the query's answer as bytes or text, before any parsing");
    Ok(Task::query(engine, engine.query(note.ok_or_else(unparsed)?, kind, account, now)?))
}

/// The arguments of `Inbox.list`.
pub fn filter(
    state: Option<&str>,
    r#type: Option<String>,
    r#ref: Option<String>,
    id: Option<String>,
    account: Option<String>,
    after: Option<f64>,
    limit: Option<f64>,
) -> Result<Filter> {
    let state = state.map(str::parse).transpose()?;
    let after = after.unwrap_or(0.0);
    if after < 0.0 || after.fract() != 0.0 {
        return Err(invalid_config("after must be the position of an entry"));
    }
    let mut filter = Filter::default();
    if let Some(limit) = limit {
        filter.limit = count("limit", limit)?;
    }
    (filter.state, filter.r#type, filter.r#ref, filter.id) = (state, r#type, r#ref, id);
    (filter.account, filter.after) = (account, after as i64);
    Ok(filter)
}
