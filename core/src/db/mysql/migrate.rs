//! Brings the schema up to date, on each new connection.
//!
//! Each statement of a migration commits by itself, and the version is written last. So every one
//! must be safe to repeat. The call that gets the schema's lock stays with the migration. The others
//! poll until their own deadlines, and so leave no query waiting on the server.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::connection::{Connection, Failure};
use super::{Fault, Hex, Script, code, code_of};
use crate::db::pool::{MIGRATION_LIMIT, POLL_PAUSE};
use crate::db::schema::Versions;
use crate::db::{Schema, time_left, timed_out};

const CREATE: &str = "CREATE TABLE IF NOT EXISTS fiscalhook_schema \
    (name VARBINARY(64) PRIMARY KEY, version BIGINT NOT NULL) ENGINE = InnoDB";

/// Gives the time that went into running a migration, if this call ran one.
pub(super) async fn migrate(
    connection: &mut Connection,
    schema: &Schema,
    is_upgrading: &AtomicBool,
) -> Result<Duration, Fault> {
    let deadline = connection.deadline;
    let mut spent = Duration::ZERO;
    connection.begin(Script::default()).await?;
    // Looks before it locks, so that a user with no right to create tables can use a ready store.
    while due(connection, schema).await?.is_some() {
        is_upgrading.store(true, Relaxed);
        if try_lock(connection).await? {
            let started = Instant::now();
            connection.deadline = started + MIGRATION_LIMIT;
            upgrade(connection, schema).await?;
            spent = started.elapsed();
            connection.deadline = deadline + spent;
            break;
        }
        if time_left(deadline) <= POLL_PAUSE {
            return Err(timed_out().into());
        }
        sleep(POLL_PAUSE).await;
    }
    is_upgrading.store(false, Relaxed);
    connection.commit(Script::default()).await?;
    Ok(spent)
}

/// The commit lets go of the table of versions, which the lock's holder may be waiting for.
async fn try_lock(connection: &mut Connection) -> Result<bool, Fault> {
    let mut script = Script::default();
    script.add("COMMIT").add(format!("SELECT {}", connection.try_lock("'schema'")));
    Ok(connection.run(script).await?.row().number() == 1)
}

async fn upgrade(connection: &mut Connection, schema: &Schema) -> Result<(), Fault> {
    let Some(migrations) = due(connection, schema).await? else { return Ok(()) };
    let Schema { name, oldest_reader, .. } = schema;
    let (latest, mut script) = (schema.migrations.len(), Script::default());
    script.add(CREATE);
    for migration in migrations {
        script.add(migration.trim_end().trim_end_matches(';'));
    }
    script.add(format!(
        "REPLACE INTO fiscalhook_schema \
         VALUES ('{name}', {oldest_reader}), ('{name}:applied', {latest})"
    ));
    connection.run(script).await.map(drop)
}

/// The migrations that have yet to run, if there are any.
async fn due(
    connection: &mut Connection,
    schema: &Schema,
) -> Result<Option<&'static [&'static str]>, Fault> {
    let version =
        |name| format!("(SELECT version FROM fiscalhook_schema WHERE name = {})", Hex(name));
    let [required, applied] = [schema.name.into(), format!("{}:applied", schema.name)].map(version);
    let mut script = Script::default();
    script.add(format!("SELECT {required}, {applied}"));
    let [required, applied] = match connection.try_run(script).await {
        Ok(mut results) => results.row().numbers(),
        Err(Failure::Library(error)) if code_of(&error) == Some(code::NO_SUCH_TABLE) => [0; 2],
        Err(failure) => return Err(failure.into()),
    };
    Ok(schema.due(Versions { required, applied })?)
}
