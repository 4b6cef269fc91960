//! The Redis driver. A record is one key, whose value is its numbers with commas between.

use std::ops::RangeInclusive;
use std::slice;
use std::time::Instant;

use redis::Script;

use super::Driver;
use super::optimistic::{self, StoreClock, Swap, Swapped};
use crate::Result;
use crate::db::redis::Redis;
use crate::db::unavailable;
use crate::store::policy::{Decision, Request};
use crate::store::record::{NoteRecord, Record};

const SCHEMA_VERSION: i64 = 1;

pub(super) struct RedisDriver {
    database: Redis,
    script: Script,
    clock: StoreClock,
}

impl RedisDriver {
    pub fn new(url: &str) -> Result<Self> {
        let (database, script) =
            (Redis::new(url, SCHEMA_VERSION)?, Script::new(include_str!("swap.lua")));
        Ok(Self { database, script, clock: StoreClock::default() })
    }

    fn swap(
        &self,
        swap: &Swap<'_>,
        valid: &RangeInclusive<i64>,
        deadline: Instant,
    ) -> Result<Swapped> {
        let Swap { request, seen, decision: Decision { after, .. } } = swap;
        // The braces put a namespace's keys in one cluster slot, as a script needs.
        let name =
            |what, key| format!("fiscalhook:{{{}}}:{what}:{}", request.namespace, hex::encode(key));
        let mut call = self.script.key(name("event", &request.key));
        call.arg(valid.start()).arg(valid.end());
        call.arg(&[seen.record, after.record].map(|record| value(record.map(record_numbers))));
        call.arg(after.record.map_or(0, |record| record.expires_at));
        let notes = [
            (&request.note_key, seen.note, after.note),
            (&request.state_key, seen.reached, after.reached),
        ];
        for (key, seen, after) in notes {
            if let Some(key) = key {
                call.key(name("note", key));
                call.arg(&[seen, after].map(|note| value(note.map(NoteRecord::to_numbers))));
                call.arg(after.map_or(0, |note| note.expires_at));
            }
        }
        let (applied, now, record, note, reached): (bool, i64, String, String, String) = self
            .database
            .run(deadline, async |connection| Ok(call.invoke_async(connection).await?))?;
        let record = numbers(&record)?.map(|numbers| [numbers, vec![0, 0]].concat());
        let found = optimistic::snapshot([record, numbers(&note)?, numbers(&reached)?])?;
        Ok(Swapped { applied, now, found })
    }
}

impl Driver for RedisDriver {
    fn connect(&self, deadline: Instant) -> Result<()> {
        self.database.run(deadline, async |_| Ok(()))
    }

    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        let mut results = self.clock.settle(slice::from_ref(&request), deadline, |swaps, valid| {
            swaps.iter().map(|swap| self.swap(swap, &valid, deadline)).collect()
        });
        results.swap_remove(0)
    }

    /// Redis expires keys by itself.
    fn sweep(&self, _: Instant) -> Result<()> {
        Ok(())
    }
}

/// Leaves out `put_off_at` and `ending`, which only an inbox and a history need.
fn record_numbers(record: Record) -> [i64; 6] {
    let [numbers @ .., _, _] = record.to_numbers();
    numbers
}

fn value<const N: usize>(numbers: Option<[i64; N]>) -> String {
    numbers.map(|numbers| numbers.map(|number| number.to_string()).join(",")).unwrap_or_default()
}

fn numbers(value: &str) -> Result<Option<Vec<i64>>> {
    let parse = || value.split(',').map(|number| number.parse().map_err(unavailable)).collect();
    (!value.is_empty()).then(parse).transpose()
}
