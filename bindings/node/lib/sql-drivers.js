'use strict';

// What `firstTime` and `once` need from pg and mysql2. The drivers are the caller's own, so they
// are recognised by their members.

/** @typedef {ReturnType<typeof import('./native.js').firstTimeInsert>} Insert */

/**
 * @typedef {object} Session One connection, or one transaction of a layer.
 * @property {unknown} client What a callback is given.
 * @property {object} identity The same for each wrapper of the connection.
 * @property {string} dialect
 * @property {(sql: string) => Promise<unknown>} run
 * @property {(name: string) => Promise<boolean>} savepoint False outside a transaction.
 * @property {(insert: Insert) => Promise<boolean>} insert False if the row was there.
 */

/** @typedef {Session & { inTransaction(): Promise<boolean> }} Connection */

/**
 * @typedef {object} Loan A connection taken from a pool.
 * @property {Connection} session
 * @property {(reusable: boolean) => void} giveBack
 */

/**
 * @typedef {import('node:events').EventEmitter & {
 *   query(sql: string, values?: string[]): Promise<{ rowCount: number }>,
 *   release(destroy: boolean): void,
 * }} PostgresClient
 */

/**
 * @typedef {Record<'query' | 'execute', (sql: string, values?: string[]) => Promise<[{ serverStatus: number }]>>
 *   & Record<'release' | 'destroy', () => void> & { connection: object }} MysqlConnection
 */

const POSTGRES_NO_TRANSACTION = '25P01';
const MYSQL_IN_TRANSACTION = 1;
const MYSQL_AUTOCOMMIT = 2;

/**
 * @param {unknown} value
 * @param {string[]} members
 */
const has = (value, ...members) => members.every((member) => member in Object(value));

/**
 * mysql2's connections and pools come with callbacks or with promises.
 * @template T
 * @param {unknown} given
 * @returns {T}
 */
const withPromises = (given) => Object(given).promise?.() ?? given;

/** @param {unknown} given */
function sessionOf(given) {
  if (has(given, 'escapeLiteral')) return postgres(/** @type {PostgresClient} */ (given));
  if (has(given, 'beginTransaction', 'execute')) return mysql(withPromises(given));
  return undefined;
}

/**
 * @param {unknown} given
 * @returns {Promise<Loan> | undefined} Undefined if it is not a pool.
 */
function borrowFrom(given) {
  if (has(given, 'connect', 'totalCount')) return borrowPostgres(/** @type {never} */ (given));
  if (has(given, 'getConnection', 'execute')) return borrowMysql(withPromises(given));
  return undefined;
}

/**
 * @param {PostgresClient} client
 * @returns {Connection}
 */
function postgres(client) {
  return {
    client,
    identity: client,
    dialect: 'postgres',
    run: (sql) => client.query(sql),
    // The two times are equal only in a transaction's first statement.
    inTransaction: async () =>
      (await client.query('SELECT 1 WHERE now() <> statement_timestamp()')).rowCount === 1,
    savepoint: (name) =>
      client.query(`SAVEPOINT ${name}`).then(
        () => true,
        (error) => (error.code === POSTGRES_NO_TRANSACTION ? false : Promise.reject(error)),
      ),
    insert: async ({ statement, parameters }) => (await client.query(statement, parameters)).rowCount === 1,
  };
}

/**
 * @param {MysqlConnection} client
 * @returns {Connection}
 */
function mysql(client) {
  /** @param {string} sql */
  const statusAfter = async (sql) => (await client.query(sql))[0].serverStatus;
  return {
    client,
    identity: client.connection ?? client,
    dialect: 'mysql',
    run: (sql) => client.query(sql),
    inTransaction: async () => Boolean((await statusAfter('DO 0')) & MYSQL_IN_TRANSACTION),
    async savepoint(name) {
      const status = await statusAfter(`SAVEPOINT ${name}`);
      return Boolean(status & MYSQL_IN_TRANSACTION) || !(status & MYSQL_AUTOCOMMIT);
    },
    insert: ({ statement, parameters, duplicateKey }) =>
      client.execute(statement, parameters).then(
        () => true,
        (error) => (error.errno === duplicateKey ? false : Promise.reject(error)),
      ),
  };
}

/**
 * @param {{ connect(): Promise<PostgresClient> }} pool
 * @returns {Promise<Loan>}
 */
async function borrowPostgres(pool) {
  const client = await pool.connect();
  // With no listener, a lost connection would end the process. The next query reports it.
  const ignore = () => {};
  client.on('error', ignore);
  return {
    session: postgres(client),
    giveBack(reusable) {
      client.release(!reusable);
      client.off('error', ignore);
    },
  };
}

/**
 * @param {{ getConnection(): Promise<MysqlConnection> }} pool
 * @returns {Promise<Loan>}
 */
async function borrowMysql(pool) {
  const client = await pool.getConnection();
  return { session: mysql(client), giveBack: (reusable) => (reusable ? client.release() : client.destroy()) };
}

module.exports = { borrowFrom, has, sessionOf };
