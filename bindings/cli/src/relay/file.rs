//! Reads a relay's TOML file. A message names the line and never quotes it, since a secret may have
//! been put there by mistake.

use std::ops::Range;
use std::path::Path;

use bridge::HeaderNames;
use fiscalhook::{Inbox, Provider, StoreOptions};
use serde::Deserialize;
use toml::Spanned;

use super::settings::{self, Route, Settings};
use crate::failure::{Failure, Result};
use crate::poster::parse_url;
use crate::{input, server};

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    store: Option<Text>,
    listen: Option<Text>,
    metrics: Option<Text>,
    namespace: Option<Text>,
    concurrency: Option<Spanned<usize>>,
    timeout: Option<Spanned<u32>>,
    max_attempts: Option<Spanned<u32>>,
    #[serde(default)]
    once_per_state: bool,
    #[serde(default)]
    route: Vec<Spanned<RouteTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteTable {
    path: Text,
    provider: Text,
    account: Option<Text>,
    environment: Text,
    header: Option<Text>,
    secret_env: Option<Text>,
    secret_file: Option<Text>,
    forward: Text,
    forward_secret_env: Option<Text>,
    forward_secret_file: Option<Text>,
    #[serde(default)]
    include_stale: bool,
}

struct Source<'a> {
    path: &'a Path,
    text: String,
}

pub fn read(path: &Path) -> Result<Settings> {
    let source = Source { path, text: input::read_text(path, &path.display().to_string())? };
    let file: File = toml::from_str(&source.text).map_err(|error| {
        // The parser takes an unquoted focusnfe for a misspelt false, and nfeio for nan.
        let message = error.message().trim();
        let is_unquoted =
            message.starts_with("invalid boolean") || message.starts_with("invalid float");
        let message = if is_unquoted { "this is no value: text must be quoted" } else { message };
        source.locate(error.span().unwrap_or_default(), Failure::usage(message))
    })?;
    if file.route.is_empty() {
        return Err(Failure::usage("it has no [[route]]").at(path.display()));
    }
    let mut routes = Vec::new();
    for table in &file.route {
        let route = source.route(table)?;
        source.check(table, |_| routes.iter().try_for_each(|other| check_apart(other, &route)))?;
        routes.push(route);
    }

    let store = source.optional(&file.store, |it| settings::store(Some(it.clone())))?;
    let store = store.map_or_else(|| settings::store(None), Ok)?;
    let with = |options| Inbox::with_options(&store, options).map(drop);
    let default = StoreOptions::default;
    source.optional(&file.namespace, |it| with(default().namespace(it)))?;
    source.optional(&file.max_attempts, |&it| with(default().max_attempts(it)))?;
    source.optional(&file.concurrency, |&it| bridge::check_concurrency(it))?;
    let timeout = source.optional(&file.timeout, |&it| settings::timeout(it))?;
    for address in [&file.listen, &file.metrics] {
        source.optional(address, |it| server::resolve(it))?;
    }
    let or = |given: Option<Text>, default: &str| given.map_or(default.into(), Text::into_inner);
    Ok(Settings {
        store,
        listen: or(file.listen, settings::LISTEN),
        metrics: or(file.metrics, settings::METRICS),
        namespace: or(file.namespace, settings::NAMESPACE),
        concurrency: file.concurrency.map_or(settings::CONCURRENCY, Spanned::into_inner),
        timeout: timeout.map_or_else(|| settings::timeout(settings::TIMEOUT), Ok)?,
        max_attempts: file.max_attempts.map(Spanned::into_inner),
        once_per_state: file.once_per_state,
        routes,
    })
}

impl Source<'_> {
    fn route(&self, spanned: &Spanned<RouteTable>) -> Result<Route> {
        let table = spanned.get_ref();
        let provider: Provider = self.check(&table.provider, |it| it.parse())?;
        let header = table.header.clone().map(Text::into_inner);
        let header_line = table.header.as_ref().unwrap_or(&table.provider);
        self.check(header_line, |_| HeaderNames::new(provider, header.as_deref()))?;
        let secret = self.secret(spanned, "secret", &table.secret_env, &table.secret_file)?;
        let (variable, file) = (&table.forward_secret_env, &table.forward_secret_file);
        let forward_secret = self.secret(spanned, "forward_secret", variable, file)?;
        Ok(Route {
            path: Some(self.check(&table.path, |it| path(it))?),
            provider,
            account: self.optional(&table.account, |it| account(it))?,
            environment: self.check(&table.environment, |it| it.parse())?,
            secrets: self
                .check(&secret, |it| settings::secrets(it, provider, header.as_deref()))?,
            header,
            forward: self.check(&table.forward, |it| parse_url(it))?,
            forward_key: self.check(&forward_secret, |it| settings::forward_key(it))?,
            include_stale: table.include_stale,
        })
    }

    /// The secret, with the place of the key that names it.
    fn secret(
        &self,
        table: &Spanned<RouteTable>,
        key: &str,
        variable: &Option<Text>,
        file: &Option<Text>,
    ) -> Result<Text> {
        let (name, secret) = match (variable, file) {
            (Some(name), None) => {
                let unset = |_| Failure::usage(format!("the variable in {key}_env is not set"));
                (name, std::env::var(name.get_ref().trim()).map_err(unset))
            }
            (None, Some(name)) => {
                (name, input::read_text(name.get_ref().as_ref(), &format!("the {key}_file")))
            }
            _ => {
                let message = format!("this route needs one of {key}_env and {key}_file");
                return Err(self.locate(table.span(), Failure::usage(message)));
            }
        };
        Ok(Text::new(name.span(), self.check(name, |_| secret)?))
    }

    fn check<T, U, E: Into<Failure>>(
        &self,
        value: &Spanned<T>,
        read: impl FnOnce(&T) -> std::result::Result<U, E>,
    ) -> Result<U> {
        read(value.get_ref()).map_err(|error| self.locate(value.span(), error.into()))
    }

    fn optional<T, U, E: Into<Failure>>(
        &self,
        value: &Option<Spanned<T>>,
        read: impl FnOnce(&T) -> std::result::Result<U, E>,
    ) -> Result<Option<U>> {
        value.as_ref().map(|value| self.check(value, read)).transpose()
    }

    fn locate(&self, span: Range<usize>, failure: Failure) -> Failure {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        failure.at(format_args!("{}, line {line}", self.path.display()))
    }
}

/// A path is compared as it is sent, so it may hold nothing that a client would escape.
fn path(given: &str) -> Result<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.~".contains(c);
    let path = given.trim();
    if !path.starts_with('/') || !path.chars().all(is_plain) {
        return Err(Failure::usage(
            "a path starts with /, and has only ASCII letters, digits and / - _ . ~",
        ));
    }
    Ok(path.trim_end_matches('/').to_owned())
}

fn account(given: &str) -> Result<String> {
    match given.trim() {
        "" => Err(Failure::usage("the account is empty")),
        account => Ok(account.to_owned()),
    }
}

/// A stored event finds its route again by its provider and account.
fn check_apart(earlier: &Route, route: &Route) -> Result<()> {
    let mistake = if earlier.path == route.path {
        "an earlier route has the same path"
    } else if earlier.provider != route.provider {
        return Ok(());
    } else if earlier.account.is_none() || route.account.is_none() {
        "an earlier route has the same provider, so give each of them an account"
    } else if earlier.account == route.account {
        "an earlier route has the same provider and account"
    } else if earlier.header != route.header {
        "all the routes of one provider must have the same header"
    } else if earlier.secrets.iter().any(|secret| route.secrets.contains(secret)) {
        "an earlier route has the same secret, so one's deliveries could be replayed to the other"
    } else {
        return Ok(());
    };
    Err(Failure::usage(mistake))
}
