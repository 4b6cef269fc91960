//! Redis connections.

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, RedisError};

pub(crate) use super::remote::Fault;
use super::remote::{Connect, Remote};
use super::{refuse_newer, unavailable};
use crate::{Error, Result};

const VERSION_KEY: &str = "fiscalhook:schema";

pub(crate) type Redis = Remote<Server>;

impl Redis {
    /// `version` is that of the keys and values that the caller writes.
    pub fn new(url: &str, version: i64) -> Result<Self> {
        let client = Client::open(url).map_err(|_| {
            Error::config(
                "the Redis URL is not redis://user:password@host:port/number, \
                 with any @, /, ? or # in the password percent-encoded",
            )
        })?;
        Ok(Self::with(Server { client, version }))
    }
}

#[derive(Clone)]
pub(crate) struct Server {
    client: Client,
    version: i64,
}

impl Connect for Server {
    type Connection = MultiplexedConnection;

    async fn connect(&self) -> Result<MultiplexedConnection> {
        // The client uses the process's TLS provider, and panics if a program built two and chose
        // none. If the program did choose, this changes nothing.
        if matches!(self.client.get_connection_info().addr(), redis::ConnectionAddr::TcpTls { .. })
        {
            let _ = crate::tls::provider().install_default();
        }
        // The caller's deadline is the only one.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let connection = self.client.get_multiplexed_async_connection_with_config(&config);
        let mut connection = connection.await.map_err(describe)?;
        let (found,) = redis::pipe()
            .set_nx(VERSION_KEY, self.version)
            .ignore()
            .get(VERSION_KEY)
            .query_async(&mut connection)
            .await
            .map_err(describe)?;
        refuse_newer(found, self.version)?;
        Ok(connection)
    }
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        if error.is_io_error() {
            Self::Passing(describe(error))
        } else {
            Self::Final(describe(error))
        }
    }
}

fn describe(error: RedisError) -> Error {
    unavailable(format_args!("Redis: {error}"))
}
