//! Brings the schema up to date, on each new connection.
//!
//! A migration can outlast any request. The call that gets the schema's lock stays with it, since a
//! cancelled one would only begin again. The others poll until their own deadlines, and so leave no
//! query waiting on the server.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::future::try_join;
use tokio::time::sleep;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error};

use super::connection::Connection;
use super::{BEGIN, Fault};
use crate::db::pool::{MIGRATION_LIMIT, POLL_PAUSE};
use crate::db::schema::Versions;
use crate::db::{Schema, time_left, timed_out};

/// A statement that waits for a table's lock makes every later one wait too, so it gives up soon.
/// Not within 1 s, though: that is when the server cancels an autovacuum that is in its way.
const LIMIT_LOCK_WAITS: &str = "SET LOCAL lock_timeout = 1500";

/// The lock's number is "fshk" in ASCII.
const TRY_SCHEMA_LOCK: &str = "SELECT pg_try_advisory_xact_lock(1718839403, 0)";

const LIFT_TIME_LIMITS: &str = "SELECT set_config(name, '0', true) FROM pg_settings \
                                WHERE name IN ('statement_timeout', 'transaction_timeout')";

/// What a look at the schema found. Each leaves a transaction open.
enum State {
    Ready,
    /// Another session holds a lock that is needed.
    Busy,
    /// This session holds the schema's lock, and must run this script.
    Due(String),
}

/// Gives the time that went into running a migration, if this call ran one.
pub(super) async fn migrate(
    connection: &mut Connection,
    schema: &Schema,
    deadline: Instant,
    is_upgrading: &AtomicBool,
) -> Result<Duration, Fault> {
    loop {
        let state =
            connection.run_until(deadline, async |client| look(client, schema).await).await?;
        is_upgrading.store(!matches!(state, State::Ready), Relaxed);
        let is_ready = match state {
            State::Ready => true,
            State::Busy => false,
            State::Due(script) => {
                let started = Instant::now();
                let run = async |client: &Client| {
                    client.batch_execute(LIFT_TIME_LIMITS).await?;
                    unless_locked(client.batch_execute(&format!("{script} COMMIT")).await)
                };
                if connection.run_until(started + MIGRATION_LIMIT, run).await?.is_some() {
                    is_upgrading.store(false, Relaxed);
                    return Ok(started.elapsed());
                }
                false
            }
        };
        let end = async |client: &Client| Ok(client.batch_execute("ROLLBACK").await?);
        connection.run_until(deadline, end).await?;
        if is_ready {
            return Ok(Duration::ZERO);
        }
        if time_left(deadline) <= POLL_PAUSE {
            return Err(timed_out().into());
        }
        sleep(POLL_PAUSE).await;
    }
}

/// Looks before it locks, so that a role with no right to create tables can use a ready store.
async fn look(client: &Client, schema: &Schema) -> Result<State, Fault> {
    let begin = format!("{BEGIN}; {LIMIT_LOCK_WAITS}");
    let found = try_join(client.batch_execute(&begin), versions(client, schema)).await;
    let Some(((), found)) = unless_locked(found)? else { return Ok(State::Busy) };
    if schema.upgrade(found)?.is_none() {
        return Ok(State::Ready);
    }
    if !client.query_typed_one(TRY_SCHEMA_LOCK, &[]).await?.try_get::<_, bool>(0)? {
        return Ok(State::Busy);
    }
    Ok(schema.upgrade(versions(client, schema).await?)?.map_or(State::Ready, State::Due))
}

async fn versions(client: &Client, schema: &Schema) -> Result<Option<Versions>, Error> {
    // The catalog is read as a table: `to_regclass` may answer from a cache older than the lock.
    let exists =
        "SELECT FROM pg_class WHERE relname = 'fiscalhook_schema' AND pg_table_is_visible(oid)";
    if client.query_typed(exists, &[]).await?.is_empty() {
        return Ok(None);
    }
    let row = client.query_typed_opt(Schema::VERSIONS, &[(&schema.name, Type::TEXT)]).await?;
    row.map(|row| Ok(Versions { required: row.try_get(0)?, applied: row.try_get(1)? })).transpose()
}

fn unless_locked<T>(result: Result<T, Error>) -> Result<Option<T>, Fault> {
    let locked = [SqlState::LOCK_NOT_AVAILABLE, SqlState::T_R_DEADLOCK_DETECTED];
    match result {
        Err(error) if error.code().is_some_and(|code| locked.contains(code)) => Ok(None),
        result => Ok(Some(result?)),
    }
}
