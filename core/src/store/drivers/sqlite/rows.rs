//! Runs a statement, and reads the columns that several queries share.

use rusqlite::{Connection, Params, Result, Row};

use crate::store::row::EventRow;

pub fn execute(db: &Connection, statement: &str, parameters: impl Params) -> Result<()> {
    db.prepare_cached(statement)?.execute(parameters).map(drop)
}

pub fn query<T>(
    db: &Connection,
    query: &str,
    parameters: impl Params,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(query)?.query_map(parameters, read)?.collect()
}

/// Reads the first eleven columns, which are in the order of the fields.
pub fn event_row(row: &Row<'_>) -> Result<EventRow> {
    let required = |column| bytes(row, column).map(Option::unwrap_or_default);
    Ok(EventRow {
        key: required(0)?,
        note_key: bytes(row, 1)?,
        provider: text(row, 2)?.unwrap_or_default(),
        account: required(3)?,
        id: required(4)?,
        r#type: required(5)?,
        r#ref: bytes(row, 6)?,
        signed_at: row.get(7)?,
        body: required(8)?,
        checksum: row.get(9)?,
        query_kind: text(row, 10)?,
    })
}

pub fn text(row: &Row<'_>, column: usize) -> Result<Option<String>> {
    Ok(bytes(row, column)?.map(|text| String::from_utf8_lossy(&text).into()))
}

/// A blob or a text, which damage may have left as something other than UTF-8.
pub fn bytes(row: &Row<'_>, column: usize) -> Result<Option<Vec<u8>>> {
    Ok(row.get_ref(column)?.as_bytes().ok().map(Vec::from))
}

pub fn numbers<const N: usize>(row: &Row<'_>, first: usize) -> Result<[i64; N]> {
    let mut numbers = [0; N];
    for (column, number) in (first..).zip(&mut numbers) {
        *number = row.get(column)?;
    }
    Ok(numbers)
}
