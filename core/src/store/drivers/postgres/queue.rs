//! A worker's exchange: one transaction, in two round trips.

use std::time::Instant;

use futures_util::future::{try_join, try_join3};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::rows::{Parameter, event_row, execute, get, reached};
use super::swap::swap;
use crate::Result;
use crate::db::postgres::{BEGIN, Fault};
use crate::store::drivers::Exchange;
use crate::store::drivers::optimistic::{Swap, snapshot, valid};
use crate::store::policy::{Decision, Request, Verdict};

pub struct Tried {
    /// `None` for an ending that was not applied.
    pub endings: Vec<Option<Decision>>,
    pub taken: Vec<(Request, Decision)>,
    pub next_account: Option<Vec<u8>>,
}

pub async fn exchange(
    client: &Client,
    exchange: &Exchange<'_>,
    is_repeat: bool,
    now: i64,
    deadline: Instant,
) -> Result<Tried, Fault> {
    let endings = exchange.endings.iter().map(|it| Swap::new(it, it.guess, now)).collect();
    let (end, find) = (apply(client, endings, now, deadline), find(client, exchange, is_repeat));
    let ((), endings, rows) = try_join3(execute(client, BEGIN), end, find).await?;
    let endings = endings.into_iter().map(|(applied, it)| applied.then_some(it)).collect();

    let (now, next_account) = match rows.first() {
        Some(row) => (get(row, 11)?, get(row, 15)?),
        None => (now, None),
    };
    let found = rows.iter().map(|row| Ok((event_row(row)?, get(row, 16)?)));
    let takes = exchange.takes(found.collect::<Result<_>>()?);
    let claims = takes.iter().zip(&rows).map(|(take, row)| {
        Ok(Swap::new(take, snapshot([get(row, 12)?, get(row, 13)?, reached(row, 14, take)?])?, now))
    });
    let claim = apply(client, claims.collect::<Result<_>>()?, now, deadline);
    let (decisions, ()) = try_join(claim, execute(client, "COMMIT")).await?;
    let or_busy = |(applied, decision): (bool, Decision)| {
        if applied { decision } else { Decision { verdict: Verdict::Busy, ..decision } }
    };
    let taken = takes.into_iter().zip(decisions.into_iter().map(or_busy)).collect();
    Ok(Tried { endings, taken, next_account })
}

async fn find(
    client: &Client,
    exchange: &Exchange<'_>,
    is_repeat: bool,
) -> Result<Vec<Row>, Fault> {
    if exchange.tokens.is_empty() {
        return Ok(Vec::new());
    }
    let parameters: [Parameter<'_>; 6] = [
        (&&*exchange.ledger.namespace, Type::TEXT),
        (&exchange.provider.as_str(), Type::TEXT),
        (&exchange.tokens, Type::INT8_ARRAY),
        (&is_repeat, Type::BOOL),
        (&exchange.first_account, Type::BYTEA),
        (&exchange.busy, Type::BYTEA_ARRAY),
    ];
    let query = "SELECT * FROM fiscalhook_next_3($1, $2, $3, $4, $5, $6)";
    Ok(client.query_typed(query, &parameters).await?)
}

/// Whether each swap was applied, and its decision.
async fn apply(
    client: &Client,
    swaps: Vec<Swap<'_>>,
    now: i64,
    deadline: Instant,
) -> Result<Vec<(bool, Decision)>, Fault> {
    if swaps.is_empty() {
        return Ok(Vec::new());
    }
    let answers = swap(client, &swaps, &valid(now, deadline)).await?;
    Ok(answers.iter().zip(swaps).map(|(answer, swap)| (answer.applied, swap.decision)).collect())
}
