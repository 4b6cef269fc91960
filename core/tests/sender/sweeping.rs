//! Each call of `dispatch_until_idle` here is on a new sender, as under cron.

use crate::fixture::*;

on_stores!(
    [sqlite, postgres],
    [one_run_deletes_all_that_has_expired, runs_get_past_a_paused_backlog_to_the_events_behind_it,]
);

const PENDING: Option<u8> = Some(0);
const DELIVERED: Option<u8> = Some(1);

/// Adds events that were published at `second`, each with a delivery if there is a status.
fn fill(store: &Store, events: u32, second: i64, status: Option<u8>) {
    let time = (START + second) * 1000;
    store.execute(&format!(
        "WITH RECURSIVE n (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < {events})
         INSERT INTO fiscalhook_outbox (provider, account, id, type, token, published_at, body)
         SELECT provider, account, '{second}-' || n, 'type', n, {time}, secret
         FROM n, fiscalhook_endpoints"
    ));
    if let Some(status) = status {
        store.execute(&format!(
            "INSERT INTO fiscalhook_deliveries (endpoint, event, status, due_at, created_at)
             SELECT e.id, o.position, {status}, {time}, {time}
             FROM fiscalhook_outbox AS o, fiscalhook_endpoints AS e WHERE published_at = {time}"
        ));
    }
}

/// How many deliveries and events are left after a run.
fn run_at(store: &Store, second: i64) -> [u32; 2] {
    store.set_clock(second);
    store.sender().dispatch_until_idle().unwrap();
    [store.count("deliveries"), store.count("outbox")]
}

fn one_run_deletes_all_that_has_expired(store: &Store) {
    create(&store.sender(), at(UNUSED_URL));
    fill(store, 2500, 0, DELIVERED);
    fill(store, 2500, 1, None);
    fill(store, 10, 2, DELIVERED);
    fill(store, 10, 3, None);
    assert_eq!(run_at(store, MONTH + 1), [10, 20]);
}

fn runs_get_past_a_paused_backlog_to_the_events_behind_it(store: &Store) {
    let paused = create(&store.sender(), at(UNUSED_URL).active(false));
    fill(store, 2500, 0, PENDING);
    fill(store, 10, 1, None);
    fill(store, 10, 2, DELIVERED);
    let left = [(); 3].map(|()| run_at(store, MONTH + 2));
    assert_eq!(left, [[2500, 2510], [2500, 2510], [2500, 2500]]);

    store.sender().delete_endpoint(ACCOUNT, &paused).unwrap();
    assert_eq!(run_at(store, 2 * MONTH + 2), [0, 0]);
}
