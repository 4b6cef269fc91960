'use strict';

// Each library that a shop may reach its database through. An entry opens it at an address, and gives:
// `database`, `run(on, sql)` for a statement, `transaction(body)` in the library's own way, and `close`.

const { once } = require('fiscalhook');

const { runSnippet, snippet } = require('./manual.js');

const pgPool = (connectionString) => new (require('pg').Pool)({ connectionString });
const mysqlPool = (address) => require('mysql2').createPool(address);
const sqliteFile = (file) => new (require('better-sqlite3'))(file);
const postgresJs = (address) => require('postgres').default(address, { onnotice() {} });

function pool(database, borrow) {
  async function transaction(body) {
    const client = await database[borrow]();
    await client.query('BEGIN');
    await body(client);
    await client.query('COMMIT');
    client.release();
  }
  return { database, transaction, run: (on, sql) => on.query(sql), close: () => database.end() };
}

function sqlite(database) {
  function transaction(body) {
    database.exec('BEGIN');
    body(database);
    database.exec('COMMIT');
  }
  return { database, transaction, run: (on, sql) => on.exec(sql), close: () => database.close(), isSynchronous: true };
}

function knex(client, connection) {
  const database = require('knex')({ client, connection, useNullAsDefault: true });
  const transaction = (body) => database.transaction(body);
  return { database, transaction, run: (on, sql) => on.raw(sql), close: () => database.destroy() };
}

function drizzle(driver, client) {
  const database = require(`drizzle-orm/${driver}`).drizzle(client);
  const isSynchronous = driver === 'better-sqlite3';
  const run = (on, sql) => (isSynchronous ? on.run(sql) : on.execute(sql));
  const close = () => (isSynchronous ? client.close() : client.end());
  return { database, transaction: (body) => database.transaction(body), run, close, isSynchronous };
}

function kysely(dialect, config) {
  const library = require('kysely');
  const database = new library.Kysely({ dialect: new library[dialect](config), plugins: [new library.CamelCasePlugin()] });
  const run = (on, sql) => library.sql.raw(sql).execute(on);
  return { database, transaction: (body) => database.transaction().execute(body), run, close: () => database.destroy() };
}

/** The manual's recipe takes the place of `once`, with the test's work where it inserts its invoice. */
async function typeorm(type, url, recipe) {
  const dataSource = await new (require('typeorm').DataSource)({ type, url }).initialize();
  const code = snippet(recipe).replace('manager.insert(Invoice, { ref: event.ref })', 'work(manager)');
  async function once(_database, event, _options, body) {
    let ran = false;
    await runSnippet(code, { dataSource, event, work: (manager) => ((ran = true), body(manager)) });
    return ran;
  }
  return { once, run: (on, sql) => on.query(sql), close: () => dataSource.destroy() };
}

const LIBRARIES = {
  postgres: {
    pg: (address) => pool(pgPool(address), 'connect'),
    'postgres.js'(address) {
      const sql = postgresJs(address);
      return { database: sql, transaction: sql.begin, run: (on, text) => on.unsafe(text), close: sql.end };
    },
    Knex: (address) => knex('pg', address),
    Drizzle: (address) => drizzle('node-postgres', pgPool(address)),
    'Drizzle over postgres.js': (address) => drizzle('postgres-js', postgresJs(address)),
    Kysely: (address) => kysely('PostgresDialect', { pool: pgPool(address) }),
    TypeORM: (address) => typeorm('postgres', address, 'RETURNING 1'),
  },
  mysql: {
    mysql2: (address) => pool(mysqlPool(address).promise(), 'getConnection'),
    Knex: (address) => knex('mysql2', address),
    Drizzle: (address) => drizzle('mysql2', mysqlPool(address).promise()),
    Kysely: (address) => kysely('MysqlDialect', { pool: mysqlPool(address) }),
    TypeORM: (address) => typeorm('mysql', address, 'error.errno'),
  },
  sqlite: {
    'better-sqlite3': (file) => sqlite(sqliteFile(file)),
    'node:sqlite': (file) => sqlite(new (require('node:sqlite').DatabaseSync)(file, { timeout: 5000 })),
    Knex: (filename) => knex('better-sqlite3', { filename }),
    Drizzle: (file) => drizzle('better-sqlite3', sqliteFile(file)),
    Kysely: (file) => kysely('SqliteDialect', { database: sqliteFile(file) }),
  },
};

/** Opens a library. `effect` adds a row to `table` once, and calls `before` and `after` around the write. */
async function open({ dialect, name, address, table }) {
  const library = { once, ...(await LIBRARIES[dialect][name](address)) };
  function work(on, ref, { before, after } = {}) {
    before?.();
    const written = library.run(on, `INSERT INTO ${table} VALUES ('${ref}')`);
    return library.isSynchronous ? after?.() : written.then(() => after?.());
  }
  const effect = async (event, ref, { options = { scope: 'invoice' }, ...around } = {}) =>
    library.once(library.database, event, options, (on) => work(on, ref, around));
  return { ...library, work, effect };
}

module.exports = { LIBRARIES, open };
