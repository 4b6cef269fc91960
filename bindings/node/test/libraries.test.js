'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { sqliteTable, text } = require('drizzle-orm/sqlite-core');
const { firstTimePruneStatement, firstTimeStatement, once } = require('fiscalhook');

const { SHOPS } = require('./databases.js');
const { LIBRARIES, open } = require('./libraries.js');
const { testLibrary } = require('./library-suite.js');
const { runSnippet, snippet } = require('./manual.js');
const { verified } = require('./support.js');

const scope = 'invoice';

for (const [dialect, libraries] of Object.entries(LIBRARIES)) {
  // Node 20 lacks it, so its turn comes in newest/, which `make test-newest` runs.
  for (const name of Object.keys(libraries)) if (name !== 'node:sqlite') testLibrary(dialect, name);
}

async function opened(t, dialect, name) {
  const shop = await SHOPS[dialect](t);
  const library = await open({ ...shop, dialect, name });
  t.after(() => library.close());
  return { ...shop, ...library };
}

test('Drizzle on SQLite: a query that was never run is refused, and leaves no mark', async (t) => {
  const [{ database, table, rows }, event] = [await opened(t, 'sqlite', 'Drizzle'), verified()];
  const insert = (tx) => tx.insert(sqliteTable(table, { ref: text() })).values({ ref: 'a' });
  assert.throws(() => once(database, event, { scope }, insert), /yet to run/);
  assert.equal(once(database, event, { scope }, (tx) => insert(tx).run()), true);
  assert.deepEqual(await rows(), ['a']);
});

test('Drizzle over an asynchronous SQLite driver is refused before the work', async () => {
  const database = require('drizzle-orm/sqlite-proxy').drizzle(async () => ({ rows: [] }));
  await assert.rejects(async () => once(database, verified(), { scope }, assert.fail), /firstTimeStatement/);
});

test("the manual's Knex snippet moves the stock once for a state", async (t) => {
  const { database: knex, table, rows } = await opened(t, 'sqlite', 'Knex');
  const deliver = (name) =>
    runSnippet(snippet('movements').replace('movements', name), { knex, event: verified({ data: { ref: 'P-1' } }) });
  await assert.rejects(deliver('missing'), /no such table/);
  await deliver(table).then(() => deliver(table));
  assert.deepEqual(await rows(), ['P-1']);
});

for (const dialect of Object.keys(SHOPS)) {
  test(`${dialect}: pruning forgets only the records that are old enough`, async (t) => {
    const { effect, table, observe, connection } = await opened(t, dialect, 'Knex');
    const [old, recent] = [verified(), verified()];
    const attempt = (event) => effect(event, 'a', { options: { scope: table } });
    await attempt(old);
    await observe(`UPDATE fiscalhook_seen SET seen_at = '2020-01-01 00:00:00' WHERE scope = '${table}'`);
    await attempt(recent);
    await (dialect === 'postgres'
      ? runSnippet(snippet('olderThan'), { pool: connection })
      : observe(firstTimePruneStatement(dialect, { olderThan: 86_400 })));
    assert.deepEqual([await attempt(old), await attempt(recent)], [true, false]);
  });
}

test("a statement has its dialect's placeholders, and the same parameters in all", () => {
  const event = verified();
  const made = ['postgres', 'mysql', 'sqlite'].map((dialect) => firstTimeStatement(dialect, event, { scope }));
  assert.deepEqual(made.map(({ sql }) => sql.match(/\?|\$\d/g).join()), ['$1,$2', '?,?', '?,?']);
  for (const { parameters } of made) assert.deepEqual(parameters, [made[0].parameters[0], scope]);
});

test('a wrong argument of a statement is refused by name', () => {
  for (const [call, message] of [
    [() => firstTimeStatement('oracle', verified(), { scope }), /sqlite, postgres/],
    [() => firstTimeStatement('mysql', {}, { scope }), /event must be/],
    [() => firstTimeStatement('mysql', verified()), /scope/],
    ...['note', true].map((per) => [() => firstTimeStatement('mysql', verified(), { scope, per }), /per must be/]),
    ...[90, '90', undefined].map((olderThan) => [() => firstTimePruneStatement('mysql', { olderThan }), /older_than/]),
  ]) {
    assert.throws(call, { name: 'ConfigError', message });
  }
});
