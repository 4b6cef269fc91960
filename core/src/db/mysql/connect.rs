//! Logs in, with TLS as the address asks, and sets the session up.

use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts};
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use tokio::net::lookup_host;

use super::address::Address;
use super::connection::{Connection, FROZEN_AFTER};
use super::contained::Contained;
use super::{Fault, Script, describe};
use crate::db::socket::{Endpoint, first_success};
use crate::db::tls::{Check, Tls};
use crate::db::unavailable;
use crate::{Error, Result};

/// The most that the protocol allows. The server's own limit is kept by [`Connection`].
const MAX_PACKET: usize = 1 << 30;

/// Whatever the server's defaults, no value is cut short, no result is, and no table is made with
/// an engine that has no transactions.
const SETTINGS: &str = "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 0, \
    completion_type = 'NO_CHAIN', sql_safe_updates = 0, sql_big_selects = 1, \
    sql_select_limit = 18446744073709551615";

const FACTS: &str = "SELECT VERSION(), @@max_allowed_packet, @@wait_timeout, \
    CRC32(LOWER(DATABASE())), @@innodb_flush_log_at_trx_commit";

/// Also says whether the server syncs each commit.
pub(super) async fn connect(address: &Address, deadline: Instant) -> Result<(Connection, bool)> {
    let mut connection = Connection::new(reach(address).await?, deadline);
    let mut script = Script::default();
    script.add(format!(
        "{SETTINGS}, net_read_timeout = {FROZEN_AFTER}, net_write_timeout = {FROZEN_AFTER}"
    ));
    // The default level locks the gaps between rows, which deadlocks a queue.
    script.add("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED").add(FACTS);
    let mut facts = connection.run(script).await.map_err(Fault::into_error)?.row();
    refuse_old(&facts.text())?;
    let [max_packet, idle_seconds, database, flush] = facts.numbers();
    (connection.max_packet, connection.idle_seconds) = (max_packet as usize, idle_seconds);
    connection.database = database;
    // MariaDB's 3 syncs more often than 1.
    Ok((connection, matches!(flush, 1 | 3)))
}

/// Older versions are no longer kept up, and lack some of the statements used here.
fn refuse_old(version: &str) -> Result<()> {
    let mut numbers = version.split(['.', '-']).map(|part| part.parse().unwrap_or(0));
    let found: [u32; 2] = [numbers.next(), numbers.next()].map(Option::unwrap_or_default);
    if found >= if version.contains("MariaDB") { [10, 6] } else { [8, 0] } {
        return Ok(());
    }
    let [major, minor] = found;
    Err(Error::config(format!(
        "the store needs MySQL 8.0 or MariaDB 10.6 or later, and the server is {major}.{minor}"
    )))
}

async fn reach(address: &Address) -> Result<Contained<Conn>> {
    let options = OptsBuilder::default()
        .user(Some(&address.user))
        .pass(address.password.as_ref())
        .db_name(Some(&address.database))
        .connect_attribute("program_name", &address.program_name)
        .prefer_socket(false)
        .stmt_cache_size(0)
        // Given these two, the library does not spend a round trip on asking for them.
        .max_allowed_packet(Some(MAX_PACKET))
        .wait_timeout(Some(0));
    let (host, port) = match &address.endpoint {
        Endpoint::Tcp(host, port) => (host, *port),
        Endpoint::Unix(path) => return log_in(options.socket(Some(path))).await?.map_err(refusal),
    };
    let options = options.ip_or_hostname(host).tcp_port(port);
    let tls = address.tls.as_ref().map(tls_options).transpose()?;
    let found = lookup_host((&**host, port)).await;
    let found = found.map_err(|error| unavailable(format_args!("MySQL: {error}")))?;
    let attempts = found.map(|it| log_in_at(address, it.ip(), options.clone(), tls.clone()));
    first_success(attempts).await.map_err(|mut errors| {
        // What a server said matters more than that another address had no server.
        errors.sort_by_key(|error| !error.to_string().contains("(os error"));
        errors.pop().unwrap_or_else(|| unavailable("MySQL: the host has no address"))
    })
}

async fn log_in_at(
    address: &Address,
    ip: IpAddr,
    options: OptsBuilder,
    tls: Option<SslOpts>,
) -> Result<Contained<Conn>> {
    let options = options.resolved_ips(Some([ip]));
    let error = match log_in(options.clone().ssl_opts(tls.clone())).await? {
        Ok(client) => return Ok(client),
        Err(error) => error,
    };
    let tls = match (&error, tls) {
        // As with the mysql client, a failed handshake is no reason to go on without TLS.
        (mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer), _)
            if address.allows_no_tls =>
        {
            None
        }
        // The library waives a wrong name by looking for this word in the error's text, where
        // rustls no longer writes it. But rustls does write the name that was expected.
        (_, Some(tls))
            if tls.skip_domain_validation() && error.to_string().contains("not valid for name") =>
        {
            Some(tls.with_danger_tls_hostname_override(Some("NotValidForName")))
        }
        _ => return Err(refusal(error)),
    };
    log_in(options.ssl_opts(tls)).await?.map_err(refusal)
}

/// The library panics at a way of logging in that it knows of but was built without.
async fn log_in(options: OptsBuilder) -> Result<mysql_async::Result<Contained<Conn>>> {
    let login = AssertUnwindSafe(Contained::new(Conn::new(options))).catch_unwind();
    Ok(login.await.map_err(|_| unsupported_login())?.map(Contained::new))
}

fn refusal(error: mysql_async::Error) -> Error {
    use DriverError::{CleartextPluginDisabled, MysqlOldPasswordDisabled, UnknownAuthPlugin};
    match error {
        mysql_async::Error::Driver(
            UnknownAuthPlugin { .. } | CleartextPluginDisabled | MysqlOldPasswordDisabled,
        ) => unsupported_login(),
        error if error.to_string().contains("UnsupportedCertVersion") => Error::config(
            "the MySQL server's certificate, or that of ssl-cert, is X.509 version 1, which is not \
             supported: issue one of version 3. On a network that you trust, ssl-mode=DISABLED \
             needs none",
        ),
        error => describe(error),
    }
}

fn unsupported_login() -> Error {
    Error::config(
        "the MySQL user's authentication plugin is not supported: use caching_sha2_password or \
         mysql_native_password",
    )
}

/// Reads the files for each connection, so that a renewed certificate needs no restart.
fn tls_options(tls: &Tls) -> Result<SslOpts> {
    // The library takes the process's provider, and panics if there are two to choose from.
    if CryptoProvider::get_default().is_none() {
        let _ = crate::tls::provider().install_default();
    }
    // Loaded only for its errors, which name the option whose file is wrong.
    tls.load()?;
    let identity = match &tls.identity {
        Some((certificate, key)) => {
            Some(ClientIdentity::new(certificate.read()?.into(), key.read()?.into()))
        }
        None => None,
    };
    let options = SslOpts::default().with_client_identity(identity);
    if tls.check == Check::Nothing {
        return Ok(options.with_danger_accept_invalid_certs(true));
    }
    let mut roots = tls.roots()?;
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    if roots.is_empty() {
        return Err(Error::config("the MySQL option ssl-ca must name an authority's certificate"));
    }
    Ok(options
        .with_disable_built_in_roots(true)
        .with_root_certs(roots.iter().map(|root| root.to_vec().into()).collect())
        .with_danger_skip_domain_validation(tls.check == Check::Authority))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_server_is_refused() {
        for version in ["5.7.44-log", "10.5.27-MariaDB-0+deb11u1", ""] {
            assert!(refuse_old(version).is_err(), "{version}");
        }
        for version in ["8.0.36-28", "9.6.0", "10.6.4-MariaDB", "10.11.19-MariaDB-log"] {
            assert_eq!(refuse_old(version), Ok(()), "{version}");
        }
    }
}
