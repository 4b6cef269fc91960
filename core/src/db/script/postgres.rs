//! Runs a script on PostgreSQL, with its statements sent together.

use std::collections::HashMap;

use futures_util::future::{maybe_done, poll_immediate, try_join, try_join_all, try_join3};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error};

use super::{Parameter, Row, Statement, Value};
use crate::db::postgres::{BEGIN, Fault};

/// A queue's statistics are always out of date, and every statement here has an index to use.
const PLANS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
                     SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// Planning costs more than running, so from this many repeats two more round trips pay off.
const WORTH_PREPARING: usize = 6;

type Prepared = HashMap<&'static str, tokio_postgres::Statement>;

pub(super) async fn run(client: &Client, script: &[&Statement]) -> Result<Vec<Vec<Row>>, Fault> {
    let begin = format!("{BEGIN}; {PLANS}");
    let (begin, commit) = (client.batch_execute(&begin), client.batch_execute("COMMIT"));
    let repeated = repeated(script);
    if repeated.is_empty() {
        return Ok(try_join3(begin, send(client, script, Prepared::new()), commit).await?.1);
    }
    // They are made and closed inside the transaction, so a pooler's session never keeps one.
    let prepare = repeated.into_iter().map(|statement| async {
        let types: Vec<_> = parameters(statement).map(|(_, kind)| kind).collect();
        Ok((statement.sql, client.prepare_typed(&translate(statement), &types).await?))
    });
    let ((), prepared) = try_join(begin, try_join_all(prepare)).await?;
    let results = send(client, script, prepared.into_iter().collect()).await?;
    commit.await?;
    Ok(results)
}

fn repeated<'a>(script: &[&'a Statement]) -> Vec<&'a Statement> {
    let mut counts = HashMap::<_, usize>::new();
    let reaches_threshold = |statement: &&Statement| {
        let count = counts.entry(statement.sql).or_default();
        *count += 1;
        *count == WORTH_PREPARING
    };
    script.iter().copied().filter(reaches_threshold).collect()
}

async fn send(
    client: &Client,
    script: &[&Statement],
    prepared: Prepared,
) -> Result<Vec<Vec<Row>>, Error> {
    let start = |statement| Box::pin(maybe_done(query(client, statement, &prepared)));
    let mut queries: Vec<_> = script.iter().copied().map(start).collect();
    // A query is sent when it is first polled, so this sends them all, in order.
    for query in &mut queries {
        poll_immediate(query).await;
    }
    let mut results = Vec::new();
    for mut query in queries {
        query.as_mut().await;
        results.extend(query.as_mut().take_output().transpose()?);
    }
    Ok(results)
}

async fn query(
    client: &Client,
    statement: &Statement,
    prepared: &Prepared,
) -> Result<Vec<Row>, Error> {
    let typed = parameters(statement);
    let rows = match prepared.get(statement.sql) {
        Some(plan) => client.query(plan, &typed.map(|(value, _)| value).collect::<Vec<_>>()).await,
        None => client.query_typed(&translate(statement), &typed.collect::<Vec<_>>()).await,
    };
    rows?.iter().map(row).collect()
}

fn translate(statement: &Statement) -> String {
    statement.sql.replace('?', "$").replace("/*pg", "").replace("pg*/", "")
}

fn parameters(statement: &Statement) -> impl Iterator<Item = (&(dyn ToSql + Sync), Type)> {
    statement.parameters.iter().map(|parameter| match parameter {
        Parameter::Number(number) => (number as _, Type::INT8),
        Parameter::Text(text) => (text as _, Type::TEXT),
        Parameter::Bytes(bytes) => (bytes as _, Type::BYTEA),
    })
}

fn row(row: &tokio_postgres::Row) -> Result<Row, Error> {
    let values = row.columns().iter().enumerate().map(|(index, column)| {
        Ok(match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.into(),
            Type::TEXT => row.try_get::<_, Option<String>>(index)?.into(),
            Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(index)?.into(),
            _ => Value::Null,
        })
    });
    Ok(Row(values.collect::<Result<Vec<_>, _>>()?.into_iter()))
}
