//! Runs a script on PostgreSQL, with its statements sent together.

use futures_util::future::{maybe_done, poll_immediate, try_join3};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error};

use super::{Parameter, Row, Statement, Value};
use crate::db::postgres::{BEGIN, Fault};

/// A queue's statistics are always out of date, so they must not choose the plan. Each statement
/// that could use two indexes asks for an order that only the right one has.
const PLANS: &str = "
    SET LOCAL plan_cache_mode = force_generic_plan;
    SELECT set_config(name, 'off', true)
    FROM unnest('{jit, enable_seqscan, enable_bitmapscan, enable_hashjoin, enable_mergejoin,
                  enable_sort, enable_incremental_sort}'::text[]) AS name
    WHERE current_setting(name, true) IS NOT NULL";

const REPEATS: &str = "{repeats}";

type Typed<'a> = (Box<dyn ToSql + Send + Sync + 'a>, Type);

pub(super) async fn run(client: &Client, script: &[&Statement]) -> Result<Vec<Vec<Row>>, Fault> {
    let begin = format!("{BEGIN}; {PLANS}");
    let (begin, commit) = (client.batch_execute(&begin), client.batch_execute("COMMIT"));
    Ok(try_join3(begin, send(client, script), commit).await?.1)
}

async fn send(client: &Client, script: &[&Statement]) -> Result<Vec<Vec<Row>>, Error> {
    let runs = script.chunk_by(|one, next| one.sql == next.sql && one.sql.contains(REPEATS));
    let start = |repeats| Box::pin(maybe_done(query(client, repeats)));
    let mut queries: Vec<_> = runs.map(start).collect();
    // A query is sent when it is first polled, so this sends them all, in order.
    for query in &mut queries {
        poll_immediate(query).await;
    }
    let mut results = Vec::new();
    for mut query in queries {
        query.as_mut().await;
        results.extend(query.as_mut().take_output().transpose()?.into_iter().flatten());
    }
    Ok(results)
}

/// Gives one list of rows for each of the repeats.
async fn query(client: &Client, repeats: &[&Statement]) -> Result<Vec<Vec<Row>>, Error> {
    let Statement { sql, parameters } = repeats[0];
    let sql = sql.replace("/*pg", "").replace("pg*/", "");
    let (sql, typed): (_, Vec<_>) = if sql.contains(REPEATS) {
        let list = |prefix| {
            (1..=parameters.len()).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(", ")
        };
        let table = format!("unnest({}) AS repeats ({})", list('$'), list('p'));
        let columns = (0..parameters.len()).map(|place| column(repeats, place));
        (sql.replace('?', "repeats.p").replace(REPEATS, &table), columns.collect())
    } else {
        (sql.replace('?', "$"), parameters.iter().map(single).collect())
    };
    let typed: Vec<_> = typed.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect();
    let rows = client.query_typed(&sql, &typed).await?;
    let mut results = vec![rows.iter().map(row).collect::<Result<_, _>>()?];
    results.resize_with(repeats.len(), Vec::new);
    Ok(results)
}

fn single(parameter: &Parameter) -> Typed<'_> {
    match parameter {
        Parameter::Number(number) => (Box::new(number), Type::INT8),
        Parameter::Text(text) => (Box::new(text), Type::TEXT),
        Parameter::Bytes(bytes) => (Box::new(bytes), Type::BYTEA),
    }
}

/// One parameter of every repeat, as an array.
fn column<'a>(repeats: &[&'a Statement], place: usize) -> Typed<'a> {
    let (mut numbers, mut texts, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
    for statement in repeats {
        match &statement.parameters[place] {
            Parameter::Number(number) => numbers.push(number),
            Parameter::Text(text) => texts.push(text),
            Parameter::Bytes(bytes) => blobs.push(bytes),
        }
    }
    match repeats[0].parameters[place] {
        Parameter::Number(_) => (Box::new(numbers), Type::INT8_ARRAY),
        Parameter::Text(_) => (Box::new(texts), Type::TEXT_ARRAY),
        Parameter::Bytes(_) => (Box::new(blobs), Type::BYTEA_ARRAY),
    }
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
