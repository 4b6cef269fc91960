'use strict';

// Runs the core's statement through the caller's own driver. The work is a callback, because a
// promise of "is this the first time?" that nobody awaited would always be truthy.

const { types } = require('node:util');

const convert = require('./convert.js');
const { nativeEvent } = require('./event.js');
const native = require('./native.js');
const { borrowFrom, has, sessionOf } = require('./sql-drivers.js');
const { inTurn, withinTurn } = require('./turns.js');

/** @typedef {import('./sql-drivers.js').Session} Session */

/**
 * @typedef {object} Effect
 * @property {(...dialect: Session['dialect']) => import('./sql-drivers.js').Insert} marker
 * @property {Function} work
 */

/**
 * @typedef {object} Sqlite
 * @property {boolean} inTransaction
 * @property {(sql: string) => { run(values: string[]): { changes: number } }} prepare
 * @property {(body: () => boolean) => { immediate(): boolean }} transaction
 */

// MySQL forgets a savepoint when a nested one takes its name.
let savepoints = 0;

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
  const effect = effectOf(event, options, work);
  if (isSqlite(connection)) {
    return connection.inTransaction ? onSqlite(connection, effect) : native.refuseOutsideTransaction();
  }
  const session = sessionOf(connection);
  if (session) return inTurn(session.identity, () => inSavepoint(session, effect));
  return native.refuseType(
    'connection',
    'the one that holds your transaction, from pg, mysql2 or better-sqlite3, and not a pool',
  );
}

/**
 * @param {unknown} database
 * @param {unknown} event
 * @param {unknown} options
 * @param {unknown} work
 */
function once(database, event, options, work) {
  const effect = effectOf(event, options, work);
  if (isSqlite(database)) return database.inTransaction ? refuseOpenTransaction() : onSqlite(database, effect);
  const session = sessionOf(database);
  if (session) return inTransaction(session, effect);
  return (
    borrowFrom(database)?.then((loan) => onLoan(loan, effect)) ??
    native.refuseType('database', 'a pool or a connection, from pg, mysql2 or better-sqlite3')
  );
}

/**
 * @param {unknown} event
 * @param {unknown} options
 * @param {unknown} work
 * @returns {Effect}
 */
function effectOf(event, options, work) {
  if (typeof work !== 'function') return native.refuseType('work', 'a function');
  const scope = convert.name(convert.options(options, ['scope']).scope);
  return { marker: (...dialect) => native.firstTimeInsert(...dialect, nativeEvent(event), scope), work };
}

/** Joining it would report the effect as done while its owner could still roll it back. */
function refuseOpenTransaction() {
  return native.refuseConfig('once begins its own transaction, and one is already open: inside it, use firstTime');
}

/**
 * @param {unknown} connection
 * @returns {connection is Sqlite}
 */
function isSqlite(connection) {
  return has(connection, 'inTransaction', 'pragma');
}

/**
 * better-sqlite3's `transaction` begins one, or makes a savepoint in the one that is open.
 * @param {Sqlite} database
 * @param {Effect} effect
 */
function onSqlite(database, { marker, work }) {
  // The transaction would commit before an asynchronous function had done its part.
  const refuseAsync = () => native.refuseType('work', 'synchronous with better-sqlite3');
  if (types.isAsyncFunction(work)) refuseAsync();
  const { statement, parameters } = marker('sqlite', ['?', '?']);
  const attempt = database.transaction(() => {
    if (database.prepare(statement).run(parameters).changes === 0) return false;
    return types.isPromise(work(database)) ? refuseAsync() : true;
  });
  return attempt.immediate();
}

/**
 * @param {Session} session
 * @param {Effect} effect
 */
async function inSavepoint(session, { marker, work }) {
  const { client } = session;
  const [insert, name] = [marker(...session.dialect), `fiscalhook_${++savepoints}`];
  if (!(await session.savepoint(name))) native.refuseOutsideTransaction();
  try {
    const isFirst = await session.insert(insert);
    if (isFirst) await withinTurn(session.identity, () => work(client));
    // This fails if the work caught an error that aborted the transaction. COMMIT would not.
    await client.query(`RELEASE SAVEPOINT ${name}`);
    return isFirst;
  } catch (error) {
    try {
      await client.query(`ROLLBACK TO SAVEPOINT ${name}`);
      await client.query(`RELEASE SAVEPOINT ${name}`);
    } catch {
      // The whole transaction is gone, as after a deadlock or a lost connection.
    }
    throw error;
  }
}

/**
 * @param {Session} session
 * @param {Effect} effect
 */
function inTransaction(session, effect) {
  return inTurn(session.identity, async () => {
    if (await session.inTransaction()) refuseOpenTransaction();
    await session.client.query('BEGIN');
    try {
      const isFirst = await inSavepoint(session, effect);
      await session.client.query('COMMIT');
      return isFirst;
    } catch (error) {
      await session.client.query('ROLLBACK').catch(() => {});
      throw error;
    }
  });
}

/**
 * @param {import('./sql-drivers.js').Loan} loan
 * @param {Effect} effect
 */
async function onLoan({ session, giveBack }, effect) {
  let reusable = true;
  try {
    return await inTransaction(session, effect);
  } catch (error) {
    // A connection that is broken, or still in a transaction, would fail its next user too.
    reusable = !(await session.inTransaction().catch(() => true));
    throw error;
  } finally {
    giveBack(reusable);
  }
}

module.exports = { firstTime, firstTimeSchema, once };
