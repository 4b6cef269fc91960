'use strict';

// A shop's own database, through each driver. Each has `fiscalhook_seen` and a new table of invoices.

const { randomUUID } = require('node:crypto');

const Sqlite = require('better-sqlite3');
const { firstTimeSchema } = require('fiscalhook');
const mysql = require('mysql2');
const pg = require('pg');

const { storeFile } = require('./support.js');

const { FISCALHOOK_TEST_POSTGRES: POSTGRES, FISCALHOOK_TEST_MYSQL: MYSQL } = process.env;

const FAILURE = new Error('the work failed');

function fail() {
  throw FAILURE;
}

/** Runs a statement on any driver's connection or pool, and gives its rows. */
function query(on, sql) {
  if (on instanceof Sqlite) return sql.startsWith('SELECT') ? on.prepare(sql).all() : on.exec(sql);
  return (on.promise?.() ?? on).query(sql).then((result) => result.rows ?? result[0]);
}

/** `rows` reads through `observer`, so on a server it sees only what is committed. */
async function shop(dialect, connection, observer) {
  const table = `invoices_${randomUUID().slice(0, 8)}`;
  // Test files run at once, and PostgreSQL's IF NOT EXISTS can lose that race.
  const lock = dialect === 'postgres' ? 'SELECT pg_advisory_xact_lock(1);' : '';
  await query(observer, lock + firstTimeSchema(dialect));
  await query(observer, `CREATE TABLE ${table} (ref TEXT)`);
  return {
    connection,
    table,
    run: (sql) => query(connection, sql),
    observe: (sql) => query(observer, sql),
    add: (on, ref) => query(on, `INSERT INTO ${table} VALUES ('${ref}')`),
    rows: async () => (await query(observer, `SELECT ref FROM ${table}`)).map(({ ref }) => ref).sort(),
  };
}

function closing(t, connection) {
  t.after(() => connection.end());
  return connection;
}

const pgPool = (t) => closing(t, new pg.Pool({ connectionString: POSTGRES, max: 2 }));
const mysqlPool = (t) => closing(t, mysql.createPool({ uri: MYSQL, connectionLimit: 2 }));

const ASYNCHRONOUS = {
  async pg(t) {
    const client = closing(t, new pg.Client(POSTGRES));
    await client.connect();
    return shop('postgres', client, pgPool(t));
  },
  mysql2: (t) => shop('mysql', closing(t, mysql.createConnection(MYSQL)), mysqlPool(t)),
  'mysql2/promise': (t) => shop('mysql', closing(t, mysql.createConnection(MYSQL)).promise(), mysqlPool(t)),
};

const CONNECTIONS = {
  ...ASYNCHRONOUS,
  'better-sqlite3'() {
    const database = new Sqlite(':memory:');
    return shop('sqlite', database, database);
  },
};

const POOLS = {
  'pg pool': (t) => shop('postgres', pgPool(t), pgPool(t)),
  'mysql2 pool': (t) => shop('mysql', mysqlPool(t), mysqlPool(t)),
  'mysql2/promise pool': (t) => shop('mysql', mysqlPool(t).promise(), mysqlPool(t)),
};

/** For another library to open at `address`. */
const SHOPS = {
  postgres: async (t) => ({ ...(await POOLS['pg pool'](t)), address: POSTGRES }),
  mysql: async (t) => ({ ...(await POOLS['mysql2 pool'](t)), address: MYSQL }),
  async sqlite() {
    const database = new Sqlite(storeFile());
    return { ...(await shop('sqlite', database, database)), address: database.name };
  },
};

module.exports = { ASYNCHRONOUS, CONNECTIONS, FAILURE, POOLS, SHOPS, fail };
