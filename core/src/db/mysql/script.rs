//! Writes statements as text, and reads the rows that come back.

use std::fmt::{self, Display, Write};

use mysql_async::Value;

use super::Fault;
use crate::db::unavailable;

/// A statement with many rows is cut at about this size, far below any `max_allowed_packet`.
const STATEMENT_SIZE: usize = 256 << 10;

/// Statements that run in order, until one fails.
#[derive(Default)]
pub(crate) struct Script(pub(super) Vec<String>);

impl Script {
    pub fn add(&mut self, statement: impl Into<String>) -> &mut Self {
        self.0.push(statement.into());
        self
    }

    /// Adds `start`, the rows with commas between them, and `end`. With no rows, it adds nothing.
    pub fn add_rows<T: Display>(
        &mut self,
        start: &str,
        rows: impl IntoIterator<Item = T>,
        end: &str,
    ) -> &mut Self {
        let mut rows = rows.into_iter().peekable();
        while let Some(first) = rows.next() {
            let mut statement = format!("{start}{first}");
            while let Some(row) = rows.next_if(|_| statement.len() < STATEMENT_SIZE) {
                let _ = write!(statement, ",{row}");
            }
            self.add(statement + end);
        }
        self
    }
}

/// The inside of an `IN (…)`. An empty one matches nothing.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "NULL".into() } else { items.join(",") }
}

/// A literal of any bytes.
pub(crate) struct Hex<T>(pub T);

impl<T: AsRef<[u8]>> Display for Hex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        f.write_str("x'")?;
        let mut buffer = [0; 512];
        for bytes in self.0.as_ref().chunks(buffer.len() / 2) {
            for (pair, byte) in buffer.as_chunks_mut().0.iter_mut().zip(bytes) {
                *pair = [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
            }
            f.write_str(str::from_utf8(&buffer[..bytes.len() * 2]).expect("digits are text"))?;
        }
        f.write_str("'")
    }
}

pub(crate) struct Nullable<T>(pub Option<T>);

impl<T: Display> Display for Nullable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("NULL"),
        }
    }
}

/// The rows of each statement that is a query, in order.
pub(crate) struct Results(pub(super) std::vec::IntoIter<Vec<Row>>);

impl Results {
    /// The next query's rows.
    pub fn rows(&mut self) -> std::vec::IntoIter<Row> {
        self.0.next().unwrap_or_default().into_iter()
    }

    /// The next query's first row. If it has none, every column is NULL.
    pub fn row(&mut self) -> Row {
        self.rows().next().unwrap_or_default()
    }

    /// The rows of all the queries that are left.
    pub fn flatten(self) -> impl Iterator<Item = Row> {
        self.0.flatten()
    }

    /// Takes the answer to [`Connection::lock`](super::Connection::lock).
    pub fn locked(&mut self) -> Result<(), Fault> {
        if self.row().number() == 1 {
            return Ok(());
        }
        Err(Fault::Passing(unavailable("another MySQL session has held a lock for too long")))
    }
}

/// Gives its columns one after another. `None` is a NULL.
#[derive(Default)]
pub(crate) struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub(super) fn new(row: mysql_async::Row) -> Self {
        Self(row.unwrap().into_iter())
    }

    /// Whether every column has been read.
    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    pub fn optional_bytes(&mut self) -> Option<Vec<u8>> {
        match self.0.next()? {
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn optional_number(&mut self) -> Option<i64> {
        str::from_utf8(&self.optional_bytes()?).ok()?.parse().ok()
    }

    pub fn optional_text(&mut self) -> Option<String> {
        self.optional_bytes().map(|text| String::from_utf8_lossy(&text).into())
    }

    pub fn bytes(&mut self) -> Vec<u8> {
        self.optional_bytes().unwrap_or_default()
    }

    pub fn text(&mut self) -> String {
        self.optional_text().unwrap_or_default()
    }

    pub fn number(&mut self) -> i64 {
        self.optional_number().unwrap_or_default()
    }

    pub fn numbers<const N: usize>(&mut self) -> [i64; N] {
        std::array::from_fn(|_| self.number())
    }
}
