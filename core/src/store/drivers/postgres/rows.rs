//! Runs a statement, and reads the columns that several queries share.

use std::collections::HashMap;

use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, Row};

use crate::Result;
use crate::db::postgres::Fault;
use crate::db::unavailable;
use crate::store::policy::Request;
use crate::store::row::EventRow;

pub type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub async fn execute(client: &Client, statements: &str) -> Result<(), Fault> {
    Ok(client.batch_execute(statements).await?)
}

pub fn get<'a, T: FromSql<'a>>(row: &'a Row, column: usize) -> Result<T> {
    row.try_get(column).map_err(unavailable)
}

pub fn numbers<const N: usize>(row: &Row, first: usize) -> Result<[i64; N]> {
    let mut numbers = [0; N];
    for (column, number) in (first..).zip(&mut numbers) {
        *number = get(row, column)?;
    }
    Ok(numbers)
}

/// Reads the first eleven columns, which are in the order of the fields.
pub fn event_row(row: &Row) -> Result<EventRow> {
    Ok(EventRow {
        key: get(row, 0)?,
        note_key: get(row, 1)?,
        provider: get(row, 2)?,
        account: get(row, 3)?,
        id: get(row, 4)?,
        r#type: get(row, 5)?,
        r#ref: get(row, 6)?,
        signed_at: get(row, 7)?,
        body: get(row, 8)?,
        checksum: get(row, 9)?,
        query_kind: get(row, 10)?,
    })
}

/// Picks the request's own state from a JSON object of all those that its note has reached.
pub fn reached(row: &Row, column: usize, request: &Request) -> Result<Option<Vec<i64>>> {
    let Some((json, key)) = get::<Option<&str>>(row, column)?.zip(request.state_key.as_ref())
    else {
        return Ok(None);
    };
    let mut states: HashMap<&str, Vec<i64>> = serde_json::from_str(json).map_err(unavailable)?;
    Ok(states.remove(&*hex::encode(key)))
}
