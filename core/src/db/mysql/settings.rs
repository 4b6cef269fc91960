//! Reads a MySQL URL. Each client spells the options its own way, so a name's case, `-` and `_` are
//! ignored.

use std::env;

use crate::Result;
use crate::db::settings::Settings;

/// Each spelling, and the option that it stands for.
const OPTIONS: &[(&str, &str)] = &[
    ("database", "database"),
    ("host", "host"),
    ("password", "password"),
    ("port", "port"),
    ("programname", "program_name"),
    ("socket", "socket"),
    ("socketpath", "socket"),
    ("ssl", "ssl"),
    ("sslaccept", "sslaccept"),
    ("sslca", "ssl-ca"),
    ("sslcert", "ssl-cert"),
    ("sslcheckhostname", "ssl_check_hostname"),
    ("sslkey", "ssl-key"),
    ("sslmode", "ssl-mode"),
    ("sslverifycert", "ssl_verify_cert"),
    ("sslverifyidentity", "ssl_verify_identity"),
    ("sslverifyservercert", "ssl-verify-server-cert"),
    ("unixsocket", "socket"),
    ("user", "user"),
];

/// These tune another client, or its own tables. None changes which data is reached, or how safely.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "charset", "serverversion", // Symfony
    "collation", "engine", "prefix", "prefixindexes", "strict", "timezone", // Laravel
    "connectionlimit", "connecttimeout", "maxconnectionlifetime", "maxidleconnectionlifetime",
    "pooltimeout", "sockettimeout", "statementcachesize", // Prisma
    "binaryprefix", "readtimeout", "useunicode", "writetimeout", // SQLAlchemy
    "encoding", "pool", "reconnect", // Rails
];

/// Gives one spelling for all the URLs that mean the same.
pub(in crate::db) fn normalize(url: &str) -> Result<String> {
    Ok(read(url)?.to_url("mysql"))
}

pub(super) fn read(url: &str) -> Result<Settings> {
    let mut settings = Settings::new("MySQL");
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    // Split at the last `@`, so that a bare `@` or `/` in the password does no harm.
    let (credentials, rest) = url.rsplit_once('@').unwrap_or(("", url));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (server, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = split_port(server).ok_or_else(|| settings.malformed())?;
    let parts = [user, password, host, port, database];
    for (name, part) in ["user", "password", "host", "port", "database"].into_iter().zip(parts) {
        settings.set_part(name, part)?;
    }

    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        let (name, value) = (settings.decode(name)?, settings.decode(value)?);
        let spelling = name.to_ascii_lowercase().replace(['-', '_'], "");
        match OPTIONS.iter().find(|(known, _)| *known == spelling) {
            Some((_, option)) => drop(settings.values.insert(option, value)),
            None if IGNORED.contains(&&*spelling) => {}
            None => return Err(settings.unsupported(&name, query)),
        }
    }
    if let Ok(password) = env::var("MYSQL_PWD") {
        settings.values.entry("password").or_insert(password);
    }
    for (name, default) in [("host", "localhost"), ("port", "3306")] {
        settings.values.entry(name).or_insert(default.into());
    }
    Ok(settings)
}

fn split_port(server: &str) -> Option<(&str, &str)> {
    let (host, port) = match server.strip_prefix('[') {
        Some(server) => match server.split_once(']')? {
            (host, "") => (host, ""),
            (host, port) => (host, port.strip_prefix(':')?),
        },
        None => server.split_once(':').unwrap_or((server, "")),
    };
    (port.is_empty() || port.parse::<u16>().is_ok()).then_some((host, port))
}
