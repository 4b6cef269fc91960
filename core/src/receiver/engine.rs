//! What all of a receiver's deliveries and workers share: its settings, its routes and its store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::RwLock;

use super::ReceiverBuilder;
use super::routes::{Environment, Route};
use crate::event::Quoted;
use crate::providers::HeaderNames;
use crate::scheme::{SchemeKind, Secret};
use crate::verifier::{Checks, HeaderScan};
use crate::{
    Dedup, Error, ErrorCode, Event, Headers, Inbox, Provider, Result, StoreOptions, Verifier, clock,
};

/// All of a receiver's settings but its functions and its secrets.
#[derive(Clone)]
pub(super) struct Settings {
    pub provider: Provider,
    pub header: Option<String>,
    pub tolerance: Duration,
    pub max_body: usize,
    pub store: String,
    pub options: StoreOptions,
    pub once_per_state: Option<bool>,
    /// `None` when the host looks it up by account.
    pub environment: Option<Environment>,
    pub deferred: bool,
}

impl Settings {
    pub fn new(provider: Provider, store: &str, environment: Option<Environment>) -> Self {
        Self {
            provider,
            header: None,
            tolerance: Verifier::DEFAULT_TOLERANCE,
            max_body: Verifier::DEFAULT_MAX_BODY,
            store: store.to_owned(),
            options: StoreOptions::default(),
            once_per_state: None,
            environment,
            deferred: false,
        }
    }
}

/// How much a request's headers alone look like those of a delivery to this receiver.
#[derive(Debug, Clone, Copy)]
pub enum Likeness {
    /// They lack its header, or have one of another form.
    Unlike,
    /// They have the header for its token, which any other request to the site may have too.
    Possible,
    /// They have a signature of its provider's form, or its token.
    Certain,
}

/// A receiver without its handlers, which stay with the host. Each request and each attempt is a
/// [`Task`](super::task::Task) on it.
#[derive(Debug)]
pub struct Engine {
    checks: Checks,
    /// `None` when the host looks them up by account.
    secrets: Option<Vec<Secret>>,
    /// `None` when the host looks it up by account.
    environment: Option<Environment>,
    routes: RwLock<Vec<Route>>,
    pub(super) deferred: bool,
    pub(super) dedup: Dedup,
    /// The error says why this store can have none.
    inbox: Result<Inbox>,
    /// Whether it queues events in memory, and has yet to say so.
    must_warn: AtomicBool,
    /// Whether a worker's latest call to the store succeeded.
    pub(crate) is_worker_connected: AtomicBool,
}

/// A copy of what verifying needs from a request, which may first have to wait for its secrets.
#[derive(Clone)]
pub struct Request {
    body: Arc<[u8]>,
    headers: HeaderScan<'static>,
    /// In Unix seconds.
    now: i64,
}

impl Engine {
    /// `secrets` is `None` when the host looks them up by account.
    pub fn new(
        builder: ReceiverBuilder,
        secrets: Option<impl IntoIterator<Item = impl AsRef<str>>>,
    ) -> Result<Arc<Self>> {
        let Settings { provider, tolerance, max_body, environment, deferred, .. } =
            builder.settings;
        let Settings { header, store, mut options, once_per_state, .. } = builder.settings;
        let checks =
            Checks { names: HeaderNames::new(provider, header.as_deref())?, tolerance, max_body };
        let secrets = secrets.map(|texts| checks.secrets(texts)).transpose()?;
        if secrets.as_ref().is_some_and(Vec::is_empty) {
            return Err(Secret::missing());
        }
        if environment.is_none() && secrets.is_some() {
            return Err(Error::config(
                "an environment that is a function of the account needs secrets that are one too",
            ));
        }
        options.once_per_state = once_per_state;
        let dedup = Dedup::with_options(&store, options)?;
        let (inbox, routes) = (dedup.inbox(), RwLock::default());
        let must_warn = (deferred && dedup.is_in_memory()).into();
        let engine = Self {
            checks,
            secrets,
            environment,
            routes,
            deferred,
            dedup,
            inbox,
            must_warn,
            is_worker_connected: false.into(),
        };
        if deferred {
            engine.inbox()?;
        }
        Ok(Arc::new(engine))
    }

    /// The provider whose deliveries this receiver takes.
    pub fn provider(&self) -> Provider {
        self.checks.names.provider
    }

    /// The headers that this receiver reads.
    pub fn names(&self) -> HeaderNames {
        self.checks.names
    }

    /// Judges a request before its body is read. PHP needs this to know whose response it is.
    pub fn likeness(&self, headers: &dyn Headers) -> Likeness {
        let scan = headers.scan(self.names());
        let Ok(values) = scan.values() else { return Likeness::Unlike };
        let scheme = self.provider().spec().scheme;
        if scheme.kind() == SchemeKind::Token {
            let mut secrets = self.secrets.iter().flatten();
            let is_ours = secrets.any(|Secret(key)| key.verify(b"", values).is_ok());
            return if is_ours { Likeness::Certain } else { Likeness::Possible };
        }
        match scheme.raw_key(b"").0.verify(b"", values) {
            Err(error) if error.code() == ErrorCode::MalformedSignature => Likeness::Unlike,
            _ => Likeness::Certain,
        }
    }

    /// Checks a declared or partly read size, so that an adapter can refuse before it has read all.
    pub fn check_size(&self, bytes: usize) -> Result<()> {
        self.checks.size(bytes)
    }

    /// Checks a name for [`on`](Self::on), for a decorator that has yet to see its function.
    pub fn check_name(&self, name: &str) -> Result<()> {
        Route::new(self.provider(), name, false).map(drop)
    }

    /// Adds a route. Routes are numbered from 0 in this order, and the host keeps their handlers.
    pub fn on(&self, name: &str, include_stale: bool) -> Result<()> {
        self.routes.write().push(Route::new(self.provider(), name, include_stale)?);
        Ok(())
    }

    /// Checks that the caller may name accounts, or may leave them out.
    pub fn check_accounts(&self, named: bool) -> Result<()> {
        match (named, &self.secrets) {
            (true, Some(_)) => Err(Error::config(
                "an account needs secrets that are a function of the account: with fixed secrets, \
                 a delivery replayed under another account would be handled twice",
            )),
            (false, None) => Err(Error::config(
                "the secrets are a function of the account, so say which account a request is for",
            )),
            _ => Ok(()),
        }
    }

    /// Moves the clock of a store in memory forward.
    pub fn advance_clock(&self, by: Duration) -> Result<()> {
        self.dedup.advance_clock(by)
    }

    /// Copies a request, unless it is too large. `now` defaults to the current time.
    pub fn request(&self, body: &[u8], headers: &dyn Headers, now: Option<i64>) -> Result<Request> {
        self.check_size(body.len())?;
        Ok(Request {
            body: body.into(),
            headers: headers.scan(self.names()).into_owned(),
            now: now.unwrap_or_else(clock::now),
        })
    }

    /// With secrets by account, `found` is what the user's function gave for this one.
    pub(super) fn verify(
        &self,
        request: &Request,
        account: Option<&str>,
        found: &[&str],
    ) -> Result<Event> {
        let found = self.checks.secrets(found)?;
        let secrets = self.secrets.as_ref().unwrap_or(&found);
        if secrets.is_empty() {
            let account = Quoted(account.unwrap_or_default());
            let message = format!("there is no secret for the account {account}");
            return Err(self.provider().refusal(Error::new(ErrorCode::UnknownAccount, message)));
        }
        let event = self.checks.event(secrets, &request.body, &request.headers, request.now)?;
        Ok(event.with_account(account))
    }

    /// The event for a note that the user fetched. `now` defaults to the current time.
    pub fn query(
        &self,
        note: &[u8],
        kind: Option<&str>,
        account: Option<&str>,
        now: Option<i64>,
    ) -> Result<Event> {
        self.check_accounts(account.is_some_and(|account| !account.is_empty()))?;
        self.check_size(note.len())?;
        let now = clock::from_unix("now", now.unwrap_or_else(clock::now))?;
        Ok(Event::of_query(self.provider(), note, kind, now)?.with_account(account))
    }

    pub(super) fn inbox(&self) -> Result<&Inbox> {
        self.inbox.as_ref().map_err(Error::clone)
    }

    pub(super) fn take_memory_warning(&self) -> bool {
        self.must_warn.swap(false, Relaxed)
    }

    pub(super) fn is_handshake(&self, request: &Request) -> bool {
        self.checks.is_handshake(&request.body, &request.headers)
    }

    /// Whether the event is of the other environment, where that needs no look-up.
    pub(super) fn ignores(&self, event: &Event) -> bool {
        self.environment.is_some_and(|environment| environment.ignores(event))
    }

    /// Whether the host must look up the environment of the event's account.
    pub(super) fn needs_environment(&self, event: &Event) -> bool {
        self.environment.is_none() && event.account().is_some() && event.environment().is_some()
    }

    /// A worker with no handler would set every event aside.
    pub(super) fn check_has_routes(&self) -> Result<()> {
        if self.routes.read().is_empty() {
            return Err(Error::config("work needs a handler: register one with on() first"));
        }
        Ok(())
    }

    pub(super) fn has_route(&self, event: &Event) -> bool {
        self.routes.read().iter().any(|route| route.matches(event))
    }

    /// The numbers of the routes whose handlers run for a claimed event.
    pub(super) fn routes_for(&self, event: &Event) -> Vec<usize> {
        let runs = |route: &Route| route.matches(event) && (route.include_stale || !event.stale());
        let routes = self.routes.read();
        (0..routes.len()).filter(|&number| runs(&routes[number])).collect()
    }
}
