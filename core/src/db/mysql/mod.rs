//! Calls to MySQL or MariaDB, on a small pool of connections.
//!
//! A round trip carries many statements as text. Their values are only ever integers and [`Hex`]
//! literals, so nothing needs escaping and no character set applies.

mod address;
mod connect;
mod connection;
mod contained;
mod migrate;
mod script;
mod settings;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use mysql_async::{DriverError, IoError};
use tokio::time::timeout_at;

use self::address::Address;
pub(crate) use self::connection::{Connection, NOW};
pub(crate) use self::script::{Hex, Nullable, Results, Row, Script, list};
pub(super) use self::settings::normalize;
use super::pool::Pool;
pub(crate) use super::remote::Fault;
use super::remote::Remote;
use super::{Schema, timed_out, unavailable};
use crate::{Error, Result};

pub(crate) struct Mysql {
    address: Address,
    schema: &'static Schema,
    remote: Remote<Pool<Connection>>,
    is_unsynced: AtomicBool,
    has_warned: AtomicBool,
}

impl Mysql {
    pub fn new(url: &str, schema: &'static Schema) -> Result<Self> {
        Ok(Self {
            address: Address::parse(url)?,
            schema,
            remote: Remote::default(),
            is_unsynced: false.into(),
            has_warned: false.into(),
        })
    }

    /// Runs `work` on a connection, where it must commit what it begins. It may be run again after
    /// a try whose reply was lost, so it must be safe to repeat. If this call has to run a
    /// migration, that time is added to its own.
    pub fn run<T: Send>(
        &self,
        deadline: Instant,
        work: impl AsyncFn(&mut Connection) -> Result<T, Fault> + Sync,
    ) -> Result<T> {
        self.remote.block_on(async |pool| {
            let open = async |deadline| self.open(deadline, &pool.is_upgrading).await;
            let work = async |connection: &mut Connection, deadline| {
                connection.deadline = deadline;
                work(connection).await
            };
            pool.call(deadline, open, work).await
        })
    }

    /// True once, if a server has been found that does not sync each commit.
    pub fn take_unsynced(&self) -> bool {
        self.is_unsynced.load(Relaxed) && !self.has_warned.swap(true, Relaxed)
    }

    async fn open(
        &self,
        deadline: Instant,
        is_upgrading: &AtomicBool,
    ) -> Result<(Connection, Duration)> {
        let connecting = timeout_at(deadline.into(), connect::connect(&self.address, deadline));
        let (mut connection, is_synced) = connecting.await.map_err(|_| timed_out())??;
        self.is_unsynced.fetch_or(!is_synced, Relaxed);
        let migrating = migrate::migrate(&mut connection, self.schema, is_upgrading).await;
        Ok((connection, migrating.map_err(Fault::into_error)?))
    }
}

/// The server's error numbers.
mod code {
    pub const DATABASE_DENIED: u16 = 1044;
    pub const UNKNOWN_DATABASE: u16 = 1049;
    pub const SHUTTING_DOWN: u16 = 1053;
    pub const DUPLICATE_KEY: u16 = 1062;
    pub const TABLE_DENIED: u16 = 1142;
    pub const COLUMN_DENIED: u16 = 1143;
    pub const NO_SUCH_TABLE: u16 = 1146;
    pub const LOCK_WAIT_TIMEOUT: u16 = 1205;
    pub const DEADLOCK: u16 = 1213;
    pub const RIGHT_NEEDED: u16 = 1227;
    pub const WRONG_VALUE_FOR_VARIABLE: u16 = 1231;
    pub const WRONG_TYPE_FOR_VARIABLE: u16 = 1232;
    pub const NAMED_LOCK_DEADLOCK: u16 = 3058;
    /// After a failover, the old connection leads to a replica, which gives one of these.
    pub const READ_ONLY: [u16; 3] = [1290, 1792, 1836];
    /// MariaDB's for a killed connection, and MySQL's for one that was idle for too long.
    pub const DISCONNECTED: [u16; 2] = [1927, 4031];
}

fn code_of(error: &mysql_async::Error) -> Option<u16> {
    match error {
        mysql_async::Error::Server(server) => Some(server.code),
        _ => None,
    }
}

impl From<mysql_async::Error> for Fault {
    fn from(error: mysql_async::Error) -> Self {
        use code::*;
        match code_of(&error) {
            // How a commit is refused once its caller has given up.
            Some(WRONG_VALUE_FOR_VARIABLE | WRONG_TYPE_FOR_VARIABLE) => Self::Final(timed_out()),
            None
            | Some(SHUTTING_DOWN | DUPLICATE_KEY)
            | Some(LOCK_WAIT_TIMEOUT | DEADLOCK | NAMED_LOCK_DEADLOCK) => {
                Self::Passing(describe(error))
            }
            Some(code) if READ_ONLY.contains(&code) || DISCONNECTED.contains(&code) => {
                Self::Passing(describe(error))
            }
            Some(_) => Self::Final(describe(error)),
        }
    }
}

fn describe(error: mysql_async::Error) -> Error {
    use code::*;
    use mysql_async::Error::{Driver, Io, Server};
    match error {
        Server(server) => {
            let message = server.message.replace(char::is_control, " ");
            match server.code {
                DATABASE_DENIED | TABLE_DENIED | COLUMN_DENIED | RIGHT_NEEDED => {
                    Error::config(format!(
                        "the MySQL user lacks a right: {message}. Grant it, or run `fiscalhook \
                         migrate` as the owner if the tables are missing or out of date"
                    ))
                }
                UNKNOWN_DATABASE => Error::config("the MySQL database of the URL does not exist"),
                // Its message would quote a key's bytes.
                DUPLICATE_KEY => unavailable("MySQL says that a key is already taken"),
                _ => unavailable(format_args!("MySQL says: {message}")),
            }
        }
        Driver(DriverError::NoClientSslFlagFromServer) => {
            unavailable("the MySQL server offers no TLS, which the ssl-mode asks for")
        }
        Driver(error) => unavailable(format_args!("MySQL: {error}")),
        Io(IoError::Io(error)) => unavailable(format_args!("MySQL: {error}")),
        error => unavailable(format_args!("MySQL: {error}")),
    }
}
