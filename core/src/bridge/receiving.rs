//! The stores and the receiver, for the bindings.

use super::{count, seconds};
use crate::db::Location;
use crate::receiver::engine::Settings;
pub use crate::receiver::engine::{Engine, Step, Turn};
pub use crate::receiver::job::Job;
pub use crate::receiver::reply::{Level, Log, Report};
use crate::signature::Secret;
use crate::{Claim, Error, Filter, Inbox, Result, StoreOptions};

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
    /// The environment's name.
    pub environment: &'a str,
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
    pub fn engine(self) -> Result<Engine> {
        let mut settings =
            Settings::new(self.provider.parse()?, self.store, self.environment.parse()?);
        settings.deferred = self.deferred;
        settings.options = self.options.options()?;
        if let Some(tolerance) = self.tolerance {
            settings.checks.tolerance = seconds("tolerance", tolerance)?;
        }
        if let Some(max_body) = self.max_body {
            settings.checks.max_body = count("max_body", max_body)? as usize;
        }
        Engine::with(settings, self.secrets.map(Secret::list))
    }
}

/// The arguments of `Inbox.list`.
pub fn filter(
    state: Option<&str>,
    r#type: Option<String>,
    r#ref: Option<String>,
    id: Option<String>,
    after: Option<f64>,
    limit: Option<f64>,
) -> Result<Filter> {
    let state = state.map(str::parse).transpose()?;
    let after = after.unwrap_or(0.0);
    if after < 0.0 || after.fract() != 0.0 {
        return Err(Error::config("after must be the position of an entry"));
    }
    let limit = limit.map_or(Ok(Filter::default().limit), |limit| count("limit", limit))?;
    Ok(Filter { state, r#type, r#ref, id, after: after as i64, limit })
}

/// Whether a claim was acquired and is not over: what the end of a `with` block, or of a PHP
/// request, has to settle.
pub fn is_open(claim: &Claim) -> bool {
    claim.is_open()
}

/// Makes connections outlive the objects that use them, for a host that builds its objects anew
/// on each request.
pub fn keep_stores_open() {
    crate::store::drivers::keep_open();
}

/// An inbox for an operator, to whom a mistyped path must not look like an empty store.
pub fn existing_inbox(store: &str, options: StoreOptions) -> Result<Inbox> {
    match Location::parse(store)? {
        Location::Memory => Err(Error::config("a store in memory cannot be opened from outside")),
        Location::File(path) if !path.is_file() => {
            Err(Error::config(format!("there is no store at {}", path.display())))
        }
        _ => Inbox::with_options(store, options),
    }
}
