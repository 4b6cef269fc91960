//! What no public call shows: the locks that a report takes, and the steps that a sweep costs.

use rusqlite::StatementStatus::VmStep;

use super::*;

/// The steps of SQLite's virtual machine in one sweep, when this many old events still have a
/// pending delivery.
fn sweep_steps(pending: u32) -> i32 {
    let outbox = SqliteOutbox::new(None);
    let fill = format!(
        "WITH RECURSIVE n (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < {pending})
         INSERT INTO fiscalhook_outbox SELECT n, 'p', 'a', n, 't', n, 0, x'' FROM n;
         INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
         SELECT 'paused', position, 0, 0 FROM fiscalhook_outbox"
    );
    outbox.write(|db| db.execute_batch(&fill)).unwrap();

    assert_eq!(outbox.sweep_deliveries(10, 100), Ok(0));
    assert_eq!(outbox.sweep_events(10, 20, 100), Ok(0));

    let sweep = [sql::SWEEP_DELIVERIES, sql::OLD_EVENTS, sql::DELETE_UNUSED_EVENT, sql::KEEP_EVENT];
    let steps = |db: &Connection| {
        sweep.iter().map(|sql| Ok(db.prepare_cached(sql)?.get_status(VmStep))).sum()
    };
    outbox.write(steps).unwrap()
}

#[test]
fn a_sweep_costs_the_same_however_many_deliveries_are_pending() {
    let few = sweep_steps(200);
    assert!(few > 100, "{few}");
    assert_eq!(sweep_steps(20_000), few);
}

#[test]
fn reports_answer_while_a_write_is_in_progress() {
    let folder = tempfile::tempdir().unwrap();
    let outbox = SqliteOutbox::new(Some(folder.path().join("outbox.db")));
    let owner = Owner { provider: Provider::Emitza, account: "shop" };

    let during_the_write = |_: &Connection| {
        assert!(outbox.endpoints(owner, None).unwrap().is_empty());
        assert!(outbox.secrets(0, 1).unwrap().is_empty());
        assert!(outbox.delivery("endpoint", 1).unwrap().is_none());
        assert_eq!(outbox.history("endpoint", None, 0).unwrap().total, 0);
        Ok(())
    };
    outbox.write(during_the_write).unwrap();
}
