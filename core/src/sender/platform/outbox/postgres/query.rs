//! Sends a transaction's statements together, so that it takes one round trip.

use futures_util::future::{join_all, join3};
use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

use super::sql;
use crate::db::postgres::{BEGIN, Fault};
use crate::sender::platform::outbox::rows::{Row, Value};

/// A statement with its parameters. Each has its type, so that nothing needs to be prepared.
pub(super) struct Query<'a> {
    sql: &'static str,
    parameters: Vec<(Box<dyn ToSql + Send + Sync + 'a>, Type)>,
}

impl<'a> Query<'a> {
    pub fn new(sql: &'static str) -> Self {
        Self { sql, parameters: Vec::new() }
    }

    pub fn bind<T: Parameter + 'a>(mut self, value: T) -> Self {
        self.parameters.push((Box::new(value), T::TYPE));
        self
    }

    /// Binds one field of every item as an array, for `unnest`.
    pub fn bind_each<I, T: Parameter + 'a>(
        mut self,
        items: &'a [I],
        field: fn(&'a I) -> T,
    ) -> Self {
        self.parameters.push((Box::new(items.iter().map(field).collect::<Vec<_>>()), T::ARRAY));
        self
    }

    async fn run(
        &self,
        client: &Client,
    ) -> Result<Vec<tokio_postgres::Row>, tokio_postgres::Error> {
        let typed = self.parameters.iter().map(|(value, kind)| (&**value as _, kind.clone()));
        client.query_typed(self.sql, &typed.collect::<Vec<_>>()).await
    }
}

/// Gives the rows of the last query.
pub(super) async fn transaction(
    client: &Client,
    queries: &[Query<'_>],
) -> Result<Vec<tokio_postgres::Row>, Fault> {
    // A request is sent when its future is first polled, and these are polled in order.
    let (begun, results, committed) = join3(
        client.batch_execute(&format!("{BEGIN}; {}", sql::FIX_PLANS)),
        join_all(queries.iter().map(|query| query.run(client))),
        client.batch_execute("COMMIT"),
    )
    .await;
    // The first error is the cause. Those after it say only that the transaction was aborted.
    begun?;
    let mut results = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    committed?;
    Ok(results.pop().unwrap_or_default())
}

pub(super) trait Parameter: ToSql + Send + Sync {
    const TYPE: Type;
    const ARRAY: Type;
}

impl Parameter for bool {
    const TYPE: Type = Type::BOOL;
    const ARRAY: Type = Type::BOOL_ARRAY;
}

impl Parameter for i64 {
    const TYPE: Type = Type::INT8;
    const ARRAY: Type = Type::INT8_ARRAY;
}

impl Parameter for &str {
    const TYPE: Type = Type::TEXT;
    const ARRAY: Type = Type::TEXT_ARRAY;
}

impl Parameter for &[u8] {
    const TYPE: Type = Type::BYTEA;
    const ARRAY: Type = Type::BYTEA_ARRAY;
}

impl<T: Parameter> Parameter for Option<T> {
    const TYPE: Type = T::TYPE;
    const ARRAY: Type = T::ARRAY;
}

impl Row for tokio_postgres::Row {
    fn value(&self, column: usize) -> Value<'_> {
        let value = match *self.columns()[column].type_() {
            Type::INT8 => self.try_get(column).map(|it: Option<i64>| it.map(Value::Number)),
            Type::BYTEA => self.try_get(column).map(|it: Option<&[u8]>| it.map(Value::Bytes)),
            _ => {
                self.try_get(column).map(|it: Option<&str>| it.map(|it| Value::Bytes(it.as_ref())))
            }
        };
        value.map_or(Value::Unreadable, |value| value.unwrap_or(Value::Null))
    }
}
