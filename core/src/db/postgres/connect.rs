//! Opens a connection to the first suitable host of an address.

use std::time::Duration;

use rustls::ClientConfig;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{Address, Host, Target};
use super::cancel::Canceller;
use super::connection::Connection;
use super::{Fault, describe};
use crate::db::socket::{Endpoint, Socket, first_success};
use crate::db::tls::Check;
use crate::db::{timed_out, unavailable};
use crate::{Error, ErrorCode, Result};

/// The last column says whether the tables are in the schema `$1`, or would be created there.
const SESSION: &str = "
    SELECT pg_backend_pid(), pg_is_in_recovery(), current_setting('transaction_read_only') = 'on',
        $1 IS NULL OR current_schema()::text IS NOT DISTINCT FROM $1 AND NOT EXISTS (
            SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE relname = 'fiscalhook_schema' AND pg_table_is_visible(pg_class.oid)
                AND nspname::text <> $1)";

pub(super) async fn connect(address: &Address) -> Result<Connection> {
    let mut tls: ClientConfig = address.tls.load()?;
    // Required by `sslnegotiation=direct`.
    tls.alpn_protocols = vec![b"postgresql".to_vec()];
    let tls = &MakeRustlsConnect::new(tls);
    let mut hosts: Vec<_> = address.hosts.iter().collect();
    if address.shuffle_hosts {
        hosts.sort_by_cached_key(|_| getrandom::u32().unwrap_or_default());
    }
    let attempts = hosts.into_iter().map(|host| async move {
        let attempt = Attempt { address, host, tls };
        let limit = address.connect_timeout.unwrap_or(Duration::MAX);
        timeout(limit, attempt.connect()).await.map_err(|_| timed_out())?
    });
    first_success(attempts).await.map_err(|errors| {
        let is_config = errors.iter().any(|error| error.code() == ErrorCode::InvalidConfig);
        let code = if is_config { ErrorCode::InvalidConfig } else { ErrorCode::StoreUnavailable };
        let messages: Vec<_> = errors.iter().map(Error::to_string).collect();
        let is_refusal = errors.iter().all(|error| error.is_refusal);
        Error::new(code, messages.join(". At another host, ")).with_refusal(is_refusal)
    })
}

struct Attempt<'a> {
    address: &'a Address,
    host: &'a Host,
    tls: &'a MakeRustlsConnect,
}

impl Attempt<'_> {
    async fn connect(&self) -> Result<Connection> {
        let mut config = self.address.login(self.host);
        if let Some(connection) = self.open(&config).await? {
            return Ok(connection);
        }
        // The search path is sent only if it must be, since poolers refuse it or drop it.
        let schema = self.address.schema.as_deref().unwrap_or_default();
        let options = config.get_options().unwrap_or_default();
        config.options(format!("{options} -c search_path={}", quote_schema(schema)));
        let advice = "Behind a pooler, set the role's own search_path to it";
        match self.open(&config).await {
            Ok(Some(connection)) => Ok(connection),
            Ok(None) => Err(Error::config(format!(
                "the PostgreSQL option schema names a schema that does not exist, or that the role \
                 may not use. {advice}"
            ))),
            Err(error) if error.to_string().contains("startup parameter") => Err(Error::config(
                format!("the server refuses the PostgreSQL option schema. {advice}"),
            )),
            Err(error) => Err(error),
        }
    }

    /// Gives `None` if the session is not in the schema that the address names.
    async fn open(&self, config: &Config) -> Result<Option<Connection>> {
        let mut connection = self.log_in_either_way(config).await?;
        let ask = async |client: &Client| {
            let row =
                client.query_typed_one(SESSION, &[(&self.address.schema, Type::TEXT)]).await?;
            Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?, row.try_get(3)?))
        };
        let (process_id, is_standby, is_read_only, is_in_schema): (i32, bool, bool, bool) =
            connection.run(ask).await.map_err(Fault::into_error)?;
        let is_wanted = match self.address.target {
            Target::Any => true,
            Target::Standby(wanted) => is_standby == wanted,
            Target::ReadOnly(wanted) => is_read_only == wanted,
        };
        if !is_wanted {
            return Err(unavailable("PostgreSQL is not what target_session_attrs asks for"));
        }
        connection.is_direct = connection.canceller.is_for(process_id);
        Ok(is_in_schema.then_some(connection))
    }

    /// With `sslmode=prefer`, libpq tries again without TLS if the handshake fails or the server's
    /// rules refuse it. A certificate that was to be checked is never waived, though.
    async fn log_in_either_way(&self, config: &Config) -> Result<Connection> {
        let error = match self.log_in(config).await? {
            Ok(connection) => return Ok(connection),
            Err(error) => error,
        };
        if config.get_ssl_mode() == SslMode::Prefer
            && self.address.tls.check == Check::Nothing
            && error
                .code()
                .is_none_or(|code| *code == SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
            && let Ok(connection) = self.log_in(config.clone().ssl_mode(SslMode::Disable)).await?
        {
            return Ok(connection);
        }
        Err(describe(error))
    }

    /// The outer error is a host that cannot be reached, and the inner one a refusal.
    async fn log_in(&self, config: &Config) -> Result<Result<Connection, tokio_postgres::Error>> {
        let opening = self.host.endpoint.open(|socket| self.address.tcp.apply(&socket));
        let (socket, server): (Socket, Endpoint) = opening.await.map_err(|error| {
            unavailable(format_args!("PostgreSQL: error connecting to server: {error}"))
        })?;
        let Ok(tls) =
            MakeTlsConnect::<Socket>::make_tls_connect(&mut self.tls.clone(), &self.host.name);
        let log_in = async {
            let (client, driver) = config.connect_raw(socket, tls).await?;
            let canceller = Canceller::new(&client, server).await?;
            Ok(Connection::new(client, Box::pin(driver), canceller))
        };
        Ok(log_in.await)
    }
}

/// Quotes it as an identifier, and then as one word of `options`.
fn quote_schema(schema: &str) -> String {
    let mut word = String::new();
    for character in format!("\"{}\"", schema.replace('"', "\"\"")).chars() {
        if character == '\\' || character.is_whitespace() {
            word.push('\\');
        }
        word.push(character);
    }
    word
}
