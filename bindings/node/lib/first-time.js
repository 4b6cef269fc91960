'use strict';

// Runs the core's statement through the caller's own driver. The work is a callback, because a
// promise of "is this the first time?" that nobody awaited would always be truthy.

const { types } = require('node:util');

const convert = require('./convert.js');
const { nativeEvent } = require('./event.js');
const native = require('./native.js');

/** @typedef {(dialect: string, placeholders: [string, string]) => Insert} Prepare */
/** @typedef {ReturnType<typeof native.firstTimeInsert>} Insert */

const POSTGRES_NO_TRANSACTION = '25P01';
const MYSQL_NO_SUCH_SAVEPOINT = 1305;

/** @param {unknown} dialect */
function firstTimeSchema(dialect) {
  return native.firstTimeSchema(convert.name(dialect));
}

/**
 * @param {unknown} connection
 * @param {unknown} event
 * @param {unknown} options
 * @param {unknown} work
 */
function firstTime(connection, event, options, work) {
  if (typeof work !== 'function') return native.refuseType('work', 'a function');
  const scope = convert.name(convert.options(options, ['scope']).scope);
  /** @type {Prepare} */
  const prepare = (dialect, placeholders) =>
    native.firstTimeInsert(dialect, placeholders, nativeEvent(event), scope);
  /** @param {string} member */
  const has = (member) => member in Object(connection);
  const driver = /** @type {never} */ (connection);

  if (has('inTransaction') && has('pragma')) return onSqlite(driver, prepare, work);
  if (has('escapeLiteral')) return thenWork(onPostgres(driver, prepare), work);
  if (has('beginTransaction') && has('execute')) return thenWork(onMysql(driver, prepare), work);
  return native.refuseType(
    'connection',
    'the one that holds your transaction, from pg, mysql2 or better-sqlite3, and not a pool',
  );
}

/**
 * @param {Promise<boolean>} inserted
 * @param {Function} work
 */
async function thenWork(inserted, work) {
  if (!(await inserted)) return false;
  await work();
  return true;
}

/**
 * @param {{ inTransaction: boolean, prepare(sql: string): { run(values: string[]): { changes: number } } }} database
 * @param {Prepare} prepare
 * @param {Function} work
 */
function onSqlite(database, prepare, work) {
  // The transaction would commit before an asynchronous function had done its part.
  const refuseAsync = () => native.refuseType('work', 'synchronous with better-sqlite3');
  if (types.isAsyncFunction(work)) refuseAsync();
  const { statement, parameters } = prepare('sqlite', ['?', '?']);
  if (!database.inTransaction) native.refuseOutsideTransaction();
  if (database.prepare(statement).run(parameters).changes === 0) return false;
  return types.isPromise(work()) ? refuseAsync() : true;
}

/**
 * @param {{ query(sql: string, values?: string[]): Promise<{ rowCount: number }> }} client
 * @param {Prepare} prepare
 */
async function onPostgres(client, prepare) {
  const { statement, parameters } = prepare('postgres', ['$1', '$2']);
  await client.query('SAVEPOINT fiscalhook; RELEASE fiscalhook').catch((error) => {
    throw error.code === POSTGRES_NO_TRANSACTION ? native.refuseOutsideTransaction() : error;
  });
  return (await client.query(statement, parameters)).rowCount === 1;
}

/** @typedef {Record<'query' | 'execute', (sql: string, values?: string[]) => Promise<unknown>>} Mysql */

/**
 * @param {Mysql & { promise?(): Mysql }} given With callbacks or with promises.
 * @param {Prepare} prepare
 */
async function onMysql(given, prepare) {
  const { statement, parameters, duplicateKey } = prepare('mysql', ['?', '?']);
  const connection = given.promise?.() ?? given;
  // Only a transaction keeps a savepoint.
  await connection.query('SAVEPOINT fiscalhook');
  await connection.query('RELEASE SAVEPOINT fiscalhook').catch((error) => {
    throw error.errno === MYSQL_NO_SUCH_SAVEPOINT ? native.refuseOutsideTransaction() : error;
  });
  return connection.execute(statement, parameters).then(
    () => true,
    (error) => (error.errno === duplicateKey ? false : Promise.reject(error)),
  );
}

module.exports = { firstTime, firstTimeSchema };
