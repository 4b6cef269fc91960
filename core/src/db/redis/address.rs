//! Reads a Redis URL as redis-py does. The client library drops every option without a word.

use redis::RedisConnectionInfo;
use url::Url;

use crate::Result;
use crate::db::settings::Settings;
use crate::db::socket::Endpoint;
use crate::db::tls::{Check, PemFile, Tls};

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "db", "host", "password", "path", "port", "ssl", "username",
    "ssl_ca_certs", "ssl_cert_reqs", "ssl_certfile", "ssl_check_hostname", "ssl_keyfile",
    "ssl_min_version",
];

/// An option whose name holds one of these tunes another client's pool, waits or decoding.
#[rustfmt::skip]
const TUNING: &[&str] = &[
    "alive", "client_name", "connectionname", "connections", "decode_", "encoding", "family",
    "health_check", "idle", "lazy", "legacy_responses", "lib_", "persistent", "pool", "protocol",
    "retries", "retry", "socket_read_size", "timeout",
];

pub(super) struct Address {
    pub endpoint: Endpoint,
    pub login: RedisConnectionInfo,
    /// With the name that the server must have.
    pub tls: Option<(String, Tls)>,
}

/// Gives one spelling for all the URLs that mean the same.
pub(in crate::db) fn normalize(url: &str) -> Result<String> {
    let (scheme, settings) = read(url)?;
    Ok(settings.to_url(scheme))
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let (scheme, settings) = read(url)?;
        let host = settings.get("host").unwrap_or_default().to_owned();
        let endpoint = match scheme {
            "unix" => {
                Endpoint::Unix(settings.get("path").ok_or_else(|| settings.wrong("path"))?.into())
            }
            _ => Endpoint::Tcp(host.clone(), settings.number("port")?.unwrap_or_default()),
        };
        let db: u32 = settings.number("db")?.unwrap_or_default();
        let mut login = RedisConnectionInfo::default().set_db(db.into()).set_skip_set_lib_name();
        if let Some(username) = settings.get("username") {
            login = login.set_username(username).set_password("");
        }
        if let Some(password) = settings.get("password") {
            login = login.set_password(password);
        }
        if scheme == "rediss" {
            return Ok(Self { endpoint, login, tls: Some((host, tls(&settings)?)) });
        }
        let asks_for_tls =
            |name: &&&str| name.starts_with("ssl_") || **name == "ssl" && is_on(&settings, "ssl");
        match settings.values.keys().find(asks_for_tls) {
            Some(name) => Err(settings.refuse(name, "needs a rediss:// URL")),
            None => Ok(Self { endpoint, login, tls: None }),
        }
    }
}

/// Gives the scheme as redis-py spells it, and the settings with their defaults.
fn read(url: &str) -> Result<(&'static str, Settings)> {
    let mut settings = Settings::new("Redis");
    let url = Url::parse(&with_host(url)).map_err(|_| settings.malformed())?;
    if url.fragment().is_some() {
        return Err(settings.malformed());
    }
    let scheme = match url.scheme() {
        "redis" | "valkey" => "redis",
        "rediss" | "valkeys" => "rediss",
        _ => "unix",
    };
    settings.set_part("username", url.username())?;
    settings.set_part("password", url.password().unwrap_or_default())?;
    if scheme == "unix" {
        settings.set_part("path", url.path())?;
    } else {
        let host = url.host_str().filter(|&host| host != NO_HOST).unwrap_or_default();
        settings.set_part("host", &host.trim_matches(['[', ']']).to_ascii_lowercase())?;
        settings.set_part("port", &url.port().map(|port| port.to_string()).unwrap_or_default())?;
    }

    for (name, value) in url.query_pairs().filter(|(_, value)| !value.is_empty()) {
        if let Some(known) = OPTIONS.iter().find(|&&known| known == name) {
            settings.values.entry(known).or_insert(value.into());
        } else if !is_tuning(&name.to_ascii_lowercase()) {
            return Err(settings.unsupported(&name, url.query().unwrap_or_default()));
        }
    }
    // The option `db` comes before the path. For everything else, the URL's own part does.
    if scheme != "unix" && settings.get("db").is_none() {
        settings.set_part("db", url.path().trim_matches('/'))?;
    }
    for (name, default) in [("host", "localhost"), ("port", "6379"), ("db", "0")] {
        settings.values.entry(name).or_insert(default.into());
    }
    Ok((scheme, settings))
}

fn is_tuning(name: &str) -> bool {
    TUNING.iter().any(|word| name.contains(word)) && !name.contains("ssl") && !name.contains("tls")
}

const NO_HOST: &str = "-";

/// redis-py takes a password or a port with no host, and the URL standard does not.
fn with_host(url: &str) -> String {
    let start = url.find("://").map_or(0, |scheme_end| scheme_end + 3);
    let authority = url[start..].split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rfind('@').map_or(0, |at| at + 1);
    let is_missing = authority[host..].is_empty() || authority[host..].starts_with(':');
    let (before, after) = url.split_at(start + host);
    [before, if is_missing { NO_HOST } else { "" }, after].concat()
}

fn tls(settings: &Settings) -> Result<Tls> {
    // The upper-case words are Celery's.
    let words = [
        ("required", true),
        ("optional", true),
        ("none", false),
        ("CERT_REQUIRED", true),
        ("CERT_OPTIONAL", true),
        ("CERT_NONE", false),
    ];
    let checks = (settings.choice("ssl_cert_reqs", &words)?, is_on(settings, "ssl_check_hostname"));
    let mut tls = Tls::new(match checks {
        (false, _) => Check::Nothing,
        (true, false) => Check::Authority,
        (true, true) => Check::AuthorityAndName,
    });
    let file = |option| settings.get(option).map(|path| PemFile { option, path: path.into() });
    (tls.system_roots, tls.roots) = (true, file("ssl_ca_certs"));
    tls.identity = match (file("ssl_certfile"), file("ssl_keyfile")) {
        (None, Some(_)) => return Err(settings.refuse("ssl_keyfile", "needs ssl_certfile")),
        // With no file of its own, the key is in the certificate's.
        (certificate, key) => certificate.zip(key.or_else(|| file("ssl_certfile"))),
    };
    // The number is the version's code in the protocol: 771 is TLS 1.2.
    let oldest = settings.number("ssl_min_version")?.unwrap_or(0);
    tls.versions.retain(|it| u16::from(it.version) >= oldest);
    Ok(tls)
}

/// A flag is on unless its value is one of redis-py's words for "no".
fn is_on(settings: &Settings, name: &str) -> bool {
    let value = settings.get(name).unwrap_or_default().to_ascii_lowercase();
    !["0", "f", "false", "n", "no", "off"].contains(&&*value)
}
