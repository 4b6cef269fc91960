'use strict';

// What `firstTime` and `once` need from the synchronous ways to SQLite: better-sqlite3, node:sqlite,
// and Drizzle over them.

const { has } = require('./sql-drivers.js');
const { refuseDriver, withLiterals } = require('./sql-layers.js');

/** @import { Insert } from './sql-drivers.js' */
/** @typedef {(transaction: unknown) => boolean} Body */

/**
 * @typedef {object} Sqlite
 * @property {boolean} inTransaction
 * @property {(body: Body) => boolean} atomically Begins a transaction, or a savepoint in the open one.
 * @property {(insert: Insert) => boolean} insert False if the row was there.
 */

/**
 * @typedef {object} Driver
 * @property {(sql: string) => unknown} exec
 * @property {(sql: string) => { run(...values: string[]): { changes: number | bigint } }} prepare
 */

/**
 * @typedef {object} Drizzle
 * @property {(body: Body, config: object) => boolean} transaction
 * @property {(sql: string) => { changes?: number }} run
 */

/**
 * @param {unknown} given
 * @returns {Sqlite | undefined}
 */
function sqliteOf(given) {
  const database = Object(given);
  if (has(given, 'prepare', 'inTransaction')) return driver(database, () => database.inTransaction);
  if (has(given, 'prepare', 'isTransaction')) return driver(database, () => database.isTransaction);
  if (has(given, '$with', 'run')) return drizzle(database);
  return undefined;
}

/**
 * @param {Driver} database
 * @param {() => boolean} isOpen
 * @returns {Sqlite}
 */
function driver(database, isOpen) {
  return {
    inTransaction: isOpen(),
    atomically(body) {
      const [begin, commit, rollBack] = isOpen()
        ? ['SAVEPOINT fiscalhook', 'RELEASE fiscalhook', 'ROLLBACK TO fiscalhook; RELEASE fiscalhook']
        : ['BEGIN IMMEDIATE', 'COMMIT', 'ROLLBACK'];
      database.exec(begin);
      try {
        const result = body(database);
        database.exec(commit);
        return result;
      } catch (error) {
        // After some errors, such as a full disk, SQLite has already rolled back.
        if (isOpen()) database.exec(rollBack);
        throw error;
      }
    },
    insert: ({ statement, parameters }) => database.prepare(statement).run(...parameters).changes > 0,
  };
}

/**
 * @param {Drizzle} database
 * @returns {Sqlite}
 */
function drizzle(database) {
  return {
    inTransaction: has(database, 'rollback'),
    atomically: (body) => database.transaction(body, { behavior: 'immediate' }),
    // An asynchronous driver, such as libSQL, gives a promise here.
    insert: ({ statement, parameters }) =>
      (database.run(withLiterals('sqlite', statement, parameters)).changes ?? refuseDriver()) > 0,
  };
}

module.exports = { sqliteOf };
