//! Gathers an address's settings from where libpq does: the URL, then the service file, then the
//! environment. The password file is read last, for each host.
//!
//! tokio-postgres's parser cannot do this: it knows no certificate option, and does not say which
//! settings a URL left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Result;
use crate::db::settings::Settings;

/// The options that are read, each with its environment variable if it has one.
const OPTIONS: &[(&str, &str)] = &[
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("fallback_application_name", ""),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_count", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("schema", ""),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslaccept", ""),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];

/// These tune another client, or a feature that is never used here. None changes which data is
/// reached, or how safely.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "client_encoding", "gssdelegation", "gsslib", "krbsrvname", "sslcompression", // libpq
    "connection_limit", "max_connection_lifetime", "max_idle_connection_lifetime", "pgbouncer",
    "pool_timeout", "socket_timeout", "statement_cache_size", // Prisma
    "charset", "serverVersion", // Symfony
    "prepared_statement_cache_size", // SQLAlchemy
    "encoding", "pool", // Rails
    "supa", "uselibpqcompat", // Supabase and node-postgres
];

/// Gives one spelling for all the URLs that mean the same.
pub(in crate::db) fn normalize(url: &str) -> Result<String> {
    Ok(read(url)?.to_url("postgres"))
}

pub(super) fn read(url: &str) -> Result<Settings> {
    let mut settings = from_url(url.split_once("://").map_or(url, |(_, rest)| rest))?;
    let service = settings.values.remove("service").or_else(|| env::var("PGSERVICE").ok());
    if let Some(service) = service.filter(|service| !service.is_empty()) {
        for (name, value) in from_service_file(&service)?.values {
            settings.values.entry(name).or_insert(value);
        }
    }
    // Empty, so that the normalized URL does not look for a service again.
    settings.values.insert("service", String::new());
    for (name, variable) in OPTIONS.iter().filter(|(_, variable)| !variable.is_empty()) {
        if let Some(value) = env::var_os(variable) {
            settings.values.entry(name).or_insert(value.to_string_lossy().into());
        }
    }
    if env::var("PGREQUIRESSL").is_ok_and(|value| value.starts_with('1')) {
        settings.values.entry("sslmode").or_insert("require".into());
    }
    for (name, default) in [("port", "5432"), ("sslmode", "prefer")] {
        settings.values.entry(name).or_insert(default.into());
    }
    Ok(settings)
}

/// `url` has no scheme.
fn from_url(url: &str) -> Result<Settings> {
    let mut settings = Settings::new("PostgreSQL");
    let (credentials, rest) = split_credentials(url);
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (hosts, dbname) = rest.split_once('/').unwrap_or((rest, ""));
    let (hosts, ports) = split_hosts(hosts).ok_or_else(|| settings.malformed())?;
    let parts = [user, password, &hosts, &ports, dbname];
    for (name, part) in ["user", "password", "host", "port", "dbname"].into_iter().zip(parts) {
        settings.set_part(name, part)?;
    }

    let mut seen = BTreeSet::new();
    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (name, mut value) = (settings.decode(name)?, settings.decode(value)?);
        // SQLAlchemy lists several hosts by repeating the option.
        if ["host", "hostaddr", "port"].contains(&&*name) && !seen.insert(name.clone()) {
            value = format!("{},{value}", settings.get(&name).unwrap_or_default());
        }
        if !set(&mut settings, &name, value) {
            return Err(settings.unsupported(&name, query));
        }
    }
    Ok(settings)
}

/// For libpq, an `@` ends the credentials only if it comes before the first `/`. A password with a
/// bare `/` is common, though, and is taken where libpq's reading makes no sense.
fn split_credentials(url: &str) -> (&str, &str) {
    let Some((before, after)) = url.split_once('@') else { return ("", url) };
    let is_in_database_or_option = before.split_once('/').is_some_and(|(hosts, path)| {
        let hosts = hosts.split('?').next().unwrap_or_default();
        split_hosts(hosts).is_some()
            && (before.contains('?') && before.contains('=')
                || !path.contains('/') && !after.contains('/'))
    });
    if is_in_database_or_option { ("", url) } else { (before, after) }
}

/// Turns `a:1,[::1]:2` into the lists `a,::1` and `1,2`.
fn split_hosts(list: &str) -> Option<(String, String)> {
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for item in list.split(',') {
        let (host, port) = match item.strip_prefix('[') {
            Some(item) => match item.split_once(']')? {
                (host, "") => (host, ""),
                (host, port) => (host, port.strip_prefix(':')?),
            },
            None => item.split_once(':').unwrap_or((item, "")),
        };
        if host.contains('@') || !port.is_empty() && port.parse::<u16>().is_err() {
            return None;
        }
        hosts.push(host);
        ports.push(port);
    }
    Some((hosts.join(","), ports.join(",")))
}

/// Says whether the option is known.
fn set(settings: &mut Settings, name: &str, value: String) -> bool {
    let is_verified =
        settings.get("sslmode").is_some_and(|mode| mode.to_lowercase().starts_with("verify"));
    let (name, value) = match (name, &*value) {
        // Other spellings of `sslmode`. They never weaken a stricter one.
        ("ssl" | "requiressl", _) if is_verified => return true,
        ("ssl" | "requiressl", "true" | "1") => ("sslmode", "require".into()),
        ("ssl" | "requiressl", "false" | "0") => return true,
        ("ssl", _) => ("sslmode", value),
        ("keepalives_retries", _) => ("keepalives_count", value),
        _ => (name, value),
    };
    match OPTIONS.iter().find(|&&(known, _)| known == name) {
        Some((known, _)) => drop(settings.values.insert(known, value)),
        None => return IGNORED.contains(&name),
    }
    true
}

fn from_service_file(service: &str) -> Result<Settings> {
    let mut settings = Settings::new("PostgreSQL");
    let own = env::var_os("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| user_file(".pg_service.conf", ".pg_service.conf"));
    let shared = env::var_os("PGSYSCONFDIR").map(|it| Path::new(&it).join("pg_service.conf"));
    let heading = format!("[{service}]");
    for text in own.into_iter().chain(shared).filter_map(|path| fs::read_to_string(path).ok()) {
        let mut lines = text.lines().map(str::trim).skip_while(|&line| line != heading);
        if lines.next().is_none() {
            continue;
        }
        let section: Vec<_> = lines.take_while(|line| !line.starts_with('[')).collect();
        // Backwards, since the first line for an option wins.
        for line in section.iter().rev().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.split_once('=') {
                Some((name, value)) if set(&mut settings, name, value.into()) => {}
                Some((name, _)) => return Err(settings.unsupported(name, "")),
                None => return Err(settings.refuse("service", "has a line that is not name=value")),
            }
        }
        return Ok(settings);
    }
    Err(settings.refuse("service", "names no section of the service file"))
}

/// The password in the first line of a password file that matches the host, port, database and
/// user. Like libpq, this ignores a file that other users have access to.
pub(super) fn password_from_file(path: &Path, wanted: [&str; 4]) -> Option<String> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).ok()?) & 0o077 != 0 {
        return None;
    }
    let text = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
    text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut characters) = (vec![String::new()], line.chars());
        while let Some(character) = characters.next() {
            match character {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.push(characters.next().unwrap_or('\\')),
                _ => fields.last_mut()?.push(character),
            }
        }
        let matches = wanted.iter().zip(&fields).all(|(wanted, it)| it == "*" || it == wanted);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

/// Where libpq looks for one of the user's files.
pub(super) fn user_file(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        Some(Path::new(&env::var_os("APPDATA")?).join("postgresql").join(on_windows))
    } else {
        Some(env::home_dir()?.join(on_unix))
    }
}
