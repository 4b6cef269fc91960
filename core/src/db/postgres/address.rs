//! What libpq's settings mean. One that cannot be honoured is refused by name.

use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use super::settings::{self, password_from_file, user_file};
use crate::Result;
use crate::db::settings::Settings;
use crate::db::socket::Endpoint;
use crate::db::tls::{Check, PemFile, Tls};

pub(super) struct Address {
    config: Config,
    password_file: Option<PathBuf>,
    pub hosts: Vec<Host>,
    pub shuffle_hosts: bool,
    pub connect_timeout: Option<Duration>,
    pub tcp: Tcp,
    pub tls: Tls,
    pub target: Target,
    /// Prisma's option.
    pub schema: Option<String>,
}

pub(super) struct Host {
    /// What its certificate and the password file call it.
    pub name: String,
    port: u16,
    pub endpoint: Endpoint,
}

/// `target_session_attrs`: what the server must be, or must not be.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Any,
    Standby(bool),
    ReadOnly(bool),
}

pub(super) struct Tcp {
    keepalive: Option<TcpKeepalive>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "libpq ignores it there too"))]
    user_timeout: Option<Duration>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let settings = settings::read(url)?;
        for name in ["require_auth", "requirepeer"] {
            if settings.get(name).is_some() {
                return Err(settings.refuse(name, "is not supported"));
            }
        }
        settings.choice("gssencmode", &[("prefer", ()), ("disable", ())])?;
        let targets = [
            ("any", Target::Any),
            ("primary", Target::Standby(false)),
            ("standby", Target::Standby(true)),
            ("read-write", Target::ReadOnly(false)),
            ("read-only", Target::ReadOnly(true)),
        ];
        let (mode, tls) = tls(&settings)?;
        let password_file = settings.get("passfile").map(PathBuf::from);
        Ok(Self {
            config: config(&settings, mode)?,
            password_file: password_file.or_else(|| user_file(".pgpass", "pgpass.conf")),
            hosts: hosts(&settings)?,
            shuffle_hosts: settings
                .choice("load_balance_hosts", &[("disable", false), ("random", true)])?,
            connect_timeout: positive(&settings, "connect_timeout")?.map(seconds),
            tcp: Tcp::new(&settings)?,
            tls,
            target: settings.choice("target_session_attrs", &targets)?,
            schema: settings.get("schema").map(Into::into),
        })
    }

    /// Reads the password file each time, so that a changed password needs no restart.
    pub fn login(&self, host: &Host) -> Config {
        let mut config = self.config.clone();
        if matches!(host.endpoint, Endpoint::Unix(_)) {
            config.ssl_mode(SslMode::Disable);
        }
        if let (None, Some(file)) = (config.get_password(), &self.password_file) {
            let user = self.config.get_user().unwrap_or_default();
            let database = self.config.get_dbname().unwrap_or(user);
            let wanted = [&host.name, &host.port.to_string(), database, user];
            if let Some(password) = password_from_file(file, wanted) {
                config.password(password);
            }
        }
        config
    }
}

fn config(settings: &Settings, mode: SslMode) -> Result<Config> {
    let mut config = Config::new();
    config.user(match settings.get("user") {
        Some(user) => user.into(),
        None => whoami::username().map_err(|_| settings.refuse("user", "is needed"))?,
    });
    if let Some(password) = settings.get("password") {
        config.password(password);
    }
    if let Some(dbname) = settings.get("dbname") {
        config.dbname(dbname);
    }
    if let Some(options) = settings.get("options") {
        config.options(options);
    }
    let name = settings.get("application_name").or(settings.get("fallback_application_name"));
    config.application_name(name.unwrap_or("fiscalhook"));

    let bindings = [
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
        ("disable", ChannelBinding::Disable),
    ];
    config.channel_binding(settings.choice("channel_binding", &bindings)?);
    let negotiations = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
    let negotiation = settings.choice("sslnegotiation", &negotiations)?;
    if negotiation == SslNegotiation::Direct && mode == SslMode::Prefer {
        return Err(settings.refuse("sslnegotiation", "needs sslmode=require or stricter"));
    }
    config.ssl_mode(mode).ssl_negotiation(negotiation);
    Ok(config)
}

fn hosts(settings: &Settings) -> Result<Vec<Host>> {
    let list = |name| settings.get(name).map_or(Vec::new(), |list| list.split(',').collect());
    let (names, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
    let count = names.len().max(addresses.len()).max(1);
    if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
        return Err(settings.refuse("hostaddr", "needs one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(settings.refuse("port", "needs one port, or one for each host"));
    }
    let host = |place: usize| {
        let [name, address] = [&names, &addresses].map(|list| *list.get(place).unwrap_or(&""));
        let port = *ports.get(place).or(ports.first()).unwrap_or(&"");
        // SQLAlchemy writes `host=name:port`.
        let has_port = !name.starts_with('/') && name.matches(':').count() == 1;
        let (name, port) = name.split_once(':').filter(|_| has_port).unwrap_or((name, port));
        let port = if port.is_empty() { Ok(5432) } else { port.trim().parse() };
        let port = port.map_err(|_| settings.wrong("port"))?;
        if name.starts_with('@') {
            return Err(settings.refuse("host", "cannot be an abstract socket"));
        }
        if address.is_empty() {
            return Ok(Host::new(name, port));
        }
        address.parse::<IpAddr>().map_err(|_| settings.wrong("hostaddr"))?;
        let name = if name.is_empty() { address } else { name };
        Ok(Host { name: name.into(), port, endpoint: Endpoint::Tcp(address.into(), port) })
    };
    (0..count).map(host).collect()
}

impl Host {
    fn new(name: &str, port: u16) -> Self {
        // libpq's default is chosen when it is built. Linux distributions choose the first.
        let default = match "/var/run/postgresql" {
            _ if cfg!(windows) => "localhost",
            directory if Path::new(directory).is_dir() => directory,
            _ => "/tmp",
        };
        let name = if name.is_empty() { default } else { name };
        let endpoint = if name.starts_with('/') {
            Endpoint::Unix(format!("{name}/.s.PGSQL.{port}"))
        } else {
            Endpoint::Tcp(name.into(), port)
        };
        Self { name: if name == default { "localhost" } else { name }.into(), port, endpoint }
    }
}

/// `sslmode`, from the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Prefer,
    /// node-postgres's word for `require` with no default authority.
    NoVerify,
    Require,
    VerifyCa,
    VerifyFull,
}

fn tls(settings: &Settings) -> Result<(SslMode, Tls)> {
    let modes = [
        ("prefer", Mode::Prefer),
        ("disable", Mode::Disable),
        ("allow", Mode::Prefer),
        ("require", Mode::Require),
        ("no-verify", Mode::NoVerify),
        ("verify-ca", Mode::VerifyCa),
        ("verify-full", Mode::VerifyFull),
    ];
    let mut mode = settings.choice("sslmode", &modes)?;
    if mode == Mode::Disable {
        return Ok((SslMode::Disable, Tls::new(Check::Nothing)));
    }
    let given = |option| settings.get(option).map(|path| PemFile { option, path: path.into() });
    let default = |option, name| {
        let path = user_file(&format!(".postgresql/{name}"), name).filter(|path| path.exists())?;
        Some(PemFile { option, path })
    };

    let wants_system_roots = settings.get("sslrootcert") == Some("system");
    let is_strict = [("accept_invalid_certs", false), ("strict", true)];
    if wants_system_roots || settings.choice("sslaccept", &is_strict)? {
        mode = Mode::VerifyFull;
    }
    let roots = match given("sslrootcert") {
        _ if wants_system_roots => None,
        // The default file is not for `prefer`: where its check fails, libpq goes on without TLS.
        None if mode >= Mode::Require => default("sslrootcert", "root.crt"),
        roots => roots,
    };
    let mut tls = Tls::new(match (mode, &roots) {
        // Anyone can get a certificate from a public authority, so the name must be checked too.
        (Mode::VerifyFull, _) | (Mode::VerifyCa, None) => Check::AuthorityAndName,
        (_, Some(_)) => Check::Authority,
        (_, None) => Check::Nothing,
    });
    (tls.system_roots, tls.roots) = (roots.is_none(), roots);
    let revoked = given("sslcrl").or(given("sslcrldir")).or_else(|| default("sslcrl", "root.crl"));
    if let Some(list) = revoked.filter(|_| tls.check != Check::Nothing) {
        let why = "(or the file root.crl) is not supported: revocation lists are not checked";
        return Err(settings.refuse(list.option, why));
    }

    if settings.choice("sslcertmode", &[("allow", true), ("disable", false)])? {
        let certificate = given("sslcert").or_else(|| default("sslcert", "postgresql.crt"));
        let key = given("sslkey").or_else(|| default("sslkey", "postgresql.key"));
        if certificate.is_some() && key.is_none() {
            return Err(
                settings.refuse("sslcert", "needs sslkey. For an authority, use sslrootcert")
            );
        }
        tls.identity = certificate.zip(key);
    }
    tls.send_name = settings.choice("sslsni", &[("1", true), ("0", false)])?;
    let mut versions =
        [("TLSv1", 0x301), ("TLSv1.1", 0x302), ("TLSv1.2", 0x303), ("TLSv1.3", 0x304)];
    let oldest = settings.choice("ssl_min_protocol_version", &versions)?;
    versions.reverse();
    let newest = settings.choice("ssl_max_protocol_version", &versions)?;
    tls.versions.retain(|it| (oldest..=newest).contains(&u16::from(it.version)));
    if tls.versions.is_empty() {
        return Err(settings.refuse("ssl_max_protocol_version", "allows neither TLS 1.2 nor 1.3"));
    }
    Ok((if mode == Mode::Prefer { SslMode::Prefer } else { SslMode::Require }, tls))
}

impl Tcp {
    fn new(settings: &Settings) -> Result<Self> {
        let mut keepalive = TcpKeepalive::new();
        if let Some(idle) = positive(settings, "keepalives_idle")? {
            keepalive = keepalive.with_time(seconds(idle));
        }
        if let Some(interval) = positive(settings, "keepalives_interval")? {
            keepalive = keepalive.with_interval(seconds(interval));
        }
        if let Some(count) = positive(settings, "keepalives_count")? {
            keepalive = keepalive.with_retries(count);
        }
        let user_timeout = positive(settings, "tcp_user_timeout")?;
        Ok(Self {
            keepalive: (settings.number::<i32>("keepalives")? != Some(0)).then_some(keepalive),
            user_timeout: user_timeout.map(|millis| Duration::from_millis(millis.into())),
        })
    }

    pub fn apply(&self, socket: &SockRef<'_>) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.user_timeout.is_some() {
            socket.set_tcp_user_timeout(self.user_timeout)?;
        }
        self.keepalive.as_ref().map_or(Ok(()), |keepalive| socket.set_tcp_keepalive(keepalive))
    }
}

/// Zero or less asks for the default.
fn positive(settings: &Settings, name: &str) -> Result<Option<u32>> {
    Ok(settings.number::<i32>(name)?.filter(|&number| number > 0).map(i32::unsigned_abs))
}

fn seconds(number: u32) -> Duration {
    Duration::from_secs(number.into())
}
