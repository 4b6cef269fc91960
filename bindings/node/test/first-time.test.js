'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const Sqlite = require('better-sqlite3');
const { firstTime, firstTimeSchema } = require('fiscalhook');
const mysql = require('mysql2');
const pg = require('pg');

const { verified } = require('./support.js');

const { FISCALHOOK_TEST_POSTGRES: POSTGRES, FISCALHOOK_TEST_MYSQL: MYSQL } = process.env;
const scope = 'invoice';

// Each gives the dialect, the connection, and how to run a statement on it.
const DRIVERS = {
  'better-sqlite3'() {
    const database = new Sqlite(':memory:');
    return ['sqlite', database, (sql) => database.exec(sql)];
  },
  async pg(t) {
    const client = new pg.Client(POSTGRES);
    await client.connect();
    t.after(() => client.end());
    return ['postgres', client, (sql) => client.query(sql)];
  },
  mysql2(t) {
    const connection = mysql.createConnection(MYSQL);
    t.after(() => connection.end());
    return ['mysql', connection, (sql) => connection.promise().query(sql)];
  },
  'mysql2/promise'(t) {
    const [dialect, connection, run] = DRIVERS.mysql2(t);
    return [dialect, connection.promise(), run];
  },
};

for (const [name, connect] of Object.entries(DRIVERS)) {
  test(`${name}: work is done once for each scope, and again after a rollback`, async (t) => {
    const [dialect, connection, run] = await connect(t);
    await run(firstTimeSchema(dialect));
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

test('a pool is refused, since its statements share no transaction', (t) => {
  const pools = [new pg.Pool({ connectionString: POSTGRES }), mysql.createPool(MYSQL).promise()];
  for (const pool of pools) {
    t.after(() => pool.end());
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
