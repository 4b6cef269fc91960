'use strict';

// Runs the core's statement through the caller's own driver. The work is a callback, because a
// promise of "is this the first time?" that nobody awaited would always be truthy.

const { types } = require('node:util');

const convert = require('./convert.js');
const { nativeEvent } = require('./event.js');
const native = require('./native.js');
const { borrowFrom, sessionOf } = require('./sql-drivers.js');
const { layerOf, layerSessionOf } = require('./sql-layers.js');
const { sqliteOf } = require('./sqlite-drivers.js');
const { inTurn, withinTurn } = require('./turns.js');

/** @import { Connection, Insert, Loan, Session } from './sql-drivers.js' */
/** @import { Sqlite } from './sqlite-drivers.js' */

/**
 * @typedef {object} Effect
 * @property {(dialect: string) => Insert} marker
 * @property {Function} work
 */

const LIBRARIES =
  'pg, mysql2, postgres.js, better-sqlite3, node:sqlite, Knex, Drizzle or Kysely. For any other, use firstTimeStatement';

// MySQL forgets a savepoint when a nested one takes its name.
let savepoints = 0;

/** @param {unknown} dialect */
function firstTimeSchema(dialect) {
  return native.firstTimeSchema(convert.name(dialect));
}

/**
 * @param {unknown} dialect
 * @param {unknown} event
 * @param {unknown} options
 */
function firstTimeStatement(dialect, event, options) {
  const { statement, parameters } = markerOf(event, options)(convert.name(dialect));
  return { sql: statement, parameters };
}

/**
 * @param {unknown} dialect
 * @param {unknown} options
 */
function firstTimePruneStatement(dialect, options) {
  const { olderThan } = convert.options(options, ['olderThan']);
  return native.firstTimePruneStatement(convert.name(dialect), convert.number(olderThan) ?? NaN);
}

/**
 * @param {unknown} connection
 * @param {unknown} event
 * @param {unknown} options
 * @param {unknown} work
 */
function firstTime(connection, event, options, work) {
  const effect = effectOf(event, options, work);
  const sqlite = sqliteOf(connection);
  if (sqlite) return sqlite.inTransaction ? onSqlite(sqlite, effect) : native.refuseOutsideTransaction();
  const session = sessionOf(connection) ?? layerSessionOf(connection);
  if (session) return inTurn(session.identity, () => inSavepoint(session, effect));
  if (layerOf(connection)) return native.refuseOutsideTransaction();
  return native.refuseType('connection', `the one that holds your transaction, and not a pool, from ${LIBRARIES}`);
}

/**
 * @param {unknown} database
 * @param {unknown} event
 * @param {unknown} options
 * @param {unknown} work
 */
function once(database, event, options, work) {
  const effect = effectOf(event, options, work);
  const sqlite = sqliteOf(database);
  if (sqlite) return sqlite.inTransaction ? refuseOpenTransaction() : onSqlite(sqlite, effect);
  const layer = layerOf(database);
  if (layer?.inTransaction) return refuseOpenTransaction();
  if (layer) return layer.begin(async (transaction) => firstTime(transaction, event, options, work));
  const session = sessionOf(database);
  if (session) return inTransaction(session, effect);
  return (
    borrowFrom(database)?.then((loan) => onLoan(loan, effect)) ??
    native.refuseType('database', `a pool or a connection, from ${LIBRARIES}`)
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
  return { marker: markerOf(event, options), work };
}

/**
 * @param {unknown} event
 * @param {unknown} options
 * @returns {Effect['marker']}
 */
function markerOf(event, options) {
  const { scope, per } = convert.options(options, ['scope', 'per']);
  return (dialect) =>
    native.firstTimeInsert(dialect, nativeEvent(event), convert.name(scope), convert.name(per ?? 'event'));
}

/** Joining it would report the effect as done while its owner could still roll it back. */
function refuseOpenTransaction() {
  return native.refuseConfig('once begins its own transaction, and one is already open: inside it, use firstTime');
}

/**
 * @param {Sqlite} database
 * @param {Effect} effect
 */
function onSqlite(database, { marker, work }) {
  // The transaction would commit before a promise, or a query of Drizzle's that was never run, had done its part.
  const refuseAsync = () =>
    native.refuseType('work', 'synchronous with this SQLite driver: return no promise, and no query that is yet to run');
  if (types.isAsyncFunction(work)) refuseAsync();
  const insert = marker('sqlite');
  return database.atomically((transaction) => {
    if (!database.insert(insert)) return false;
    return typeof work(transaction)?.then === 'function' ? refuseAsync() : true;
  });
}

/**
 * @param {Session} session
 * @param {Effect} effect
 */
async function inSavepoint(session, { marker, work }) {
  const [insert, name] = [marker(session.dialect), `fiscalhook_${++savepoints}`];
  if (!(await session.savepoint(name))) native.refuseOutsideTransaction();
  try {
    const isFirst = await session.insert(insert);
    if (isFirst) await withinTurn(session.identity, () => work(session.client));
    // This fails if the work caught an error that aborted the transaction. COMMIT would not.
    await session.run(`RELEASE SAVEPOINT ${name}`);
    return isFirst;
  } catch (error) {
    try {
      await session.run(`ROLLBACK TO SAVEPOINT ${name}`);
      await session.run(`RELEASE SAVEPOINT ${name}`);
    } catch {
      // The whole transaction is gone, as after a deadlock or a lost connection.
    }
    throw error;
  }
}

/**
 * @param {Connection} session
 * @param {Effect} effect
 */
function inTransaction(session, effect) {
  return inTurn(session.identity, async () => {
    if (await session.inTransaction()) refuseOpenTransaction();
    await session.run('BEGIN');
    try {
      const isFirst = await inSavepoint(session, effect);
      await session.run('COMMIT');
      return isFirst;
    } catch (error) {
      await session.run('ROLLBACK').catch(() => {});
      throw error;
    }
  });
}

/**
 * @param {Loan} loan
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

module.exports = { firstTime, firstTimePruneStatement, firstTimeSchema, firstTimeStatement, once };
