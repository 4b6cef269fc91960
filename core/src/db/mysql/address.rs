//! What the settings mean. TLS follows the mysql client, and is never weaker than there.

use super::settings;
use crate::db::settings::Settings;
use crate::db::socket::Endpoint;
use crate::db::tls::{Check, PemFile, Tls};
use crate::{Error, Result};

pub(super) struct Address {
    pub endpoint: Endpoint,
    pub user: String,
    pub password: Option<String>,
    pub database: String,
    /// What the server's list of sessions calls this client.
    pub program_name: String,
    pub tls: Option<Tls>,
    /// Whether to go on without TLS if the server offers none.
    pub allows_no_tls: bool,
}

/// `ssl-mode`, from the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disabled,
    Preferred,
    Required,
    VerifyCa,
    VerifyIdentity,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let settings = settings::read(url)?;
        let needed = |name| {
            let missing = || Error::config(format!("{}: it has no {name}", settings.malformed()));
            settings.get(name).map(String::from).ok_or_else(missing)
        };
        let mode = mode(&settings)?;
        Ok(Self {
            endpoint: endpoint(&settings)?,
            user: needed("user")?,
            password: settings.get("password").map(Into::into),
            database: needed("database")?,
            program_name: settings.get("program_name").unwrap_or("fiscalhook").into(),
            tls: (mode != Mode::Disabled).then(|| tls(&settings, mode)).transpose()?,
            allows_no_tls: mode == Mode::Preferred,
        })
    }
}

fn endpoint(settings: &Settings) -> Result<Endpoint> {
    let host = settings.get("host").unwrap_or("localhost");
    if host.contains(',') {
        return Err(settings.refuse("host", "must name one server"));
    }
    Ok(match settings.get("socket").or(host.starts_with('/').then_some(host)) {
        // Prisma's manual puts the path in brackets.
        Some(path) => Endpoint::Unix(path.trim_matches(['(', ')']).into()),
        None => Endpoint::Tcp(host.into(), settings.number("port")?.unwrap_or(3306)),
    })
}

/// Other clients' options can make the mode stricter, and never weaker.
fn mode(settings: &Settings) -> Result<Mode> {
    let modes = [
        ("PREFERRED", Mode::Preferred),
        ("DISABLED", Mode::Disabled),
        ("REQUIRED", Mode::Required),
        ("VERIFY_CA", Mode::VerifyCa),
        ("VERIFY_IDENTITY", Mode::VerifyIdentity),
    ];
    let mut mode = settings.choice("ssl-mode", &modes)?;
    let flags = [
        ("ssl", Mode::Required),
        ("ssl_verify_cert", Mode::VerifyCa),
        ("ssl_verify_identity", Mode::VerifyIdentity),
        ("ssl_check_hostname", Mode::VerifyIdentity),
        ("ssl-verify-server-cert", Mode::VerifyIdentity),
    ];
    for (name, least) in flags {
        if settings.choice(name, &[("false", false), ("true", true), ("0", false), ("1", true)])? {
            mode = mode.max(least);
        }
    }
    if settings.choice("sslaccept", &[("accept_invalid_certs", false), ("strict", true)])? {
        mode = Mode::VerifyIdentity;
    }
    if mode != Mode::Disabled && settings.get("ssl-ca").is_some() {
        mode = mode.max(Mode::VerifyCa);
    }
    Ok(mode)
}

fn tls(settings: &Settings, mode: Mode) -> Result<Tls> {
    let file = |option| settings.get(option).map(|path| PemFile { option, path: path.into() });
    let roots = file("ssl-ca");
    let mut tls = Tls::new(match (mode, &roots) {
        // Anyone can get a certificate from a public authority, so the name must be checked too.
        (Mode::VerifyIdentity, _) | (Mode::VerifyCa, None) => Check::AuthorityAndName,
        (Mode::VerifyCa, Some(_)) => Check::Authority,
        _ => Check::Nothing,
    });
    (tls.system_roots, tls.roots) = (roots.is_none(), roots);
    tls.identity = match (file("ssl-cert"), file("ssl-key")) {
        // Prisma's `sslcert` names an authority, and must not pass without being checked against.
        (Some(_), None) => {
            return Err(settings.refuse("ssl-cert", "needs ssl-key. For an authority, use ssl-ca"));
        }
        (None, Some(_)) => return Err(settings.refuse("ssl-key", "needs ssl-cert")),
        (certificate, key) => certificate.zip(key),
    };
    Ok(tls)
}
