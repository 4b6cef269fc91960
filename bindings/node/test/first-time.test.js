'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const Sqlite = require('better-sqlite3');
const { firstTime, firstTimeSchema } = require('fiscalhook');

const { ASYNCHRONOUS, CONNECTIONS, FAILURE, POOLS, fail } = require('./databases.js');
const { verified } = require('./support.js');

const scope = 'invoice';

for (const [name, connect] of Object.entries(CONNECTIONS)) {
  test(`${name}: work is done once for each scope, and again after a rollback`, async (t) => {
    const { connection, run } = await connect(t);
    const [event, done] = [verified(), []];
    const attempt = async (scope, end) => {
      await run('BEGIN');
      const first = await firstTime(connection, event, { scope }, () => done.push(scope));
      await run(end);
      return first;
    };
    assert.equal(await attempt('a', 'ROLLBACK'), true);
    assert.equal(await attempt('a', 'COMMIT'), true);
    assert.equal(await attempt('a', 'COMMIT'), false);
    assert.equal(await attempt('A', 'COMMIT'), true);
    assert.deepEqual(done, ['a', 'a', 'A']);

    await assert.rejects(async () => firstTime(connection, event, { scope }, assert.fail), {
      name: 'ConfigError',
      message: /inside the transaction/,
    });
  });
}

for (const [name, connect] of Object.entries(ASYNCHRONOUS)) {
  test(`${name}: a callback that throws is undone, with what it nested and no more`, async (t) => {
    const { connection, run, add, rows } = await connect(t);
    const event = verified();
    const effect = (scope, more) =>
      firstTime(connection, event, { scope }, async () => {
        await add(connection, scope);
        await more?.();
      });
    await run('BEGIN');
    await add(connection, 'before');
    await assert.rejects(effect('a', () => effect('b').then(fail)), FAILURE);
    await effect('c', () => assert.rejects(effect('d', () => run('SELECT nothing')), /nothing/));
    await run('COMMIT');
    assert.deepEqual(await rows(), ['before', 'c']);

    await run('BEGIN');
    const again = [await effect('a'), await effect('b'), await effect('c'), await effect('d')];
    assert.deepEqual(again, [true, true, false, true]);
    await run('COMMIT');
  });

  test(`${name}: calls that overlap do not undo each other`, async (t) => {
    const { connection, run, add, rows } = await connect(t);
    const event = verified();
    const overlap = (...scopes) =>
      Promise.allSettled(
        scopes.map((scope) =>
          firstTime(connection, event, { scope }, async () => {
            await add(connection, scope);
            if (scope === 'nests') await overlap('inner fails', 'inner');
            if (scope.endsWith('fails')) fail();
          }),
        ),
      );
    await run('BEGIN');
    await overlap('a', 'fails', 'nests', 'z');
    await run('COMMIT');
    assert.deepEqual(await rows(), ['a', 'inner', 'nests', 'z']);
  });
}

test('better-sqlite3: a callback that throws is undone, with what it nested and no more', async (t) => {
  const { connection, run, add, rows } = await CONNECTIONS['better-sqlite3'](t);
  const event = verified();
  const effect = (scope, more) => firstTime(connection, event, { scope }, () => [add(connection, scope), more?.()]);
  run('BEGIN');
  assert.throws(() => effect('a', () => effect('b') && fail()), FAILURE);
  effect('c', () => assert.throws(() => effect('d', fail), FAILURE));
  assert.deepEqual(await rows(), ['c']);
  assert.deepEqual(['a', 'b', 'c', 'd'].map((scope) => effect(scope)), [true, true, false, true]);
});

test('mysql2: with autocommit off, the first statement begins the transaction', async (t) => {
  const { connection, run } = await CONNECTIONS.mysql2(t);
  const event = verified();
  await run('SET autocommit = 0');
  await assert.rejects(firstTime(connection, event, { scope }, fail), FAILURE);
  assert.equal(await firstTime(connection, event, { scope }, () => {}), true);
});

test('a pool is refused, since its statements share no transaction', async (t) => {
  for (const connect of Object.values(POOLS)) {
    const { connection: pool } = await connect(t);
    assert.throws(() => firstTime(pool, verified(), { scope }, assert.fail), /not a pool/);
  }
});

test('asynchronous work on better-sqlite3 is refused, and leaves no mark', () => {
  const [database, event] = [new Sqlite(':memory:').exec(firstTimeSchema('sqlite')), verified()];
  const attempt = database.transaction((work) => firstTime(database, event, { scope }, work));
  assert.throws(() => attempt(async () => {}), /synchronous/);
  assert.throws(() => attempt(() => Promise.resolve()), /synchronous/);
  assert.ok(attempt(() => {}));
});
