//! Reads a `postgres://` URL as libpq does. The client library refuses libpq's TLS options.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::tls::{Check, Tls};
use crate::{Error, Result};

/// Hints for other clients, which some managed databases add to the URLs that they give out.
const IGNORED: &[&str] = &["pgbouncer", "supa", "connection_limit", "pool_timeout", "gssencmode"];

pub(super) fn parse(url: &str) -> Result<(Config, Tls)> {
    // A password may hold a question mark.
    let host = url.find('@').unwrap_or(0);
    let (base, query) = match url[host..].find('?') {
        Some(mark) => (&url[..host + mark], &url[host + mark + 1..]),
        None => (url, ""),
    };
    let mut mode = String::from("prefer");
    let mut tls = Tls::default();
    let mut system_roots = false;
    let mut kept = Vec::new();
    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = percent_decode_str(value).decode_utf8_lossy();
        match name {
            "sslmode" => mode = value.to_ascii_lowercase(),
            "ssl" if value == "true" => mode = "require".into(),
            "sslrootcert" if value == "system" => system_roots = true,
            "sslrootcert" => tls.roots = Some(PathBuf::from(&*value)),
            "sslcert" => tls.certificate = Some(PathBuf::from(&*value)),
            "sslkey" => tls.key = Some(PathBuf::from(&*value)),
            _ if IGNORED.contains(&name) => {}
            _ if format!("postgres://?{option}").parse::<Config>().is_ok() => kept.push(option),
            _ => return Err(bad_option(name)),
        }
    }
    let mut config: Config =
        format!("{base}?{}", kept.join("&")).parse().map_err(|_| malformed())?;
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        return Err(malformed());
    }

    let lenient = if tls.roots.is_some() { Check::Authority } else { Check::Nothing };
    let (ssl_mode, check) = match mode.as_str() {
        "disable" => (SslMode::Disable, Check::Nothing),
        "allow" | "prefer" | "require" | "verify-ca" if system_roots => {
            (SslMode::Require, Check::Name)
        }
        "allow" | "prefer" => (SslMode::Prefer, lenient),
        "require" | "no-verify" => (SslMode::Require, lenient),
        "verify-ca" if tls.roots.is_some() => (SslMode::Require, Check::Authority),
        // Anyone can get a certificate from a public authority, so the name must be checked too.
        "verify-ca" | "verify-full" => (SslMode::Require, Check::Name),
        _ => return Err(bad_option("sslmode")),
    };
    config.ssl_mode(ssl_mode);
    if config.get_application_name().is_none() {
        config.application_name("fiscalhook");
    }
    Ok((config, Tls { check, ..tls }))
}

fn bad_option(name: &str) -> Error {
    // Anything but a plain word may be a piece of a password that was not escaped.
    if !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return malformed();
    }
    Error::config(format!("the PostgreSQL URL's option {name} is unknown or has a wrong value"))
}

fn malformed() -> Error {
    Error::config(
        "the PostgreSQL URL is not postgres://user:password@host:port/database, \
         with any @, / or % in the password percent-encoded",
    )
}
