'use strict';

// What `firstTime` and `once` need from Knex, Drizzle, Kysely and postgres.js, which begin and end
// transactions themselves. Each is the caller's own, and is recognised by its public members.

const native = require('./native.js');
const { has } = require('./sql-drivers.js');

/** @import { Knex } from 'knex' */
/** @import { CompiledQuery, Kysely } from 'kysely' */
/** @import { Sql } from 'postgres' with { 'resolution-mode': 'import' } */
/** @import { Session } from './sql-drivers.js' */

/**
 * @typedef {object} Layer A library's database, or one of its transactions.
 * @property {string | undefined} dialect
 * @property {boolean} inTransaction
 * @property {(body: (transaction: unknown) => Promise<boolean>) => Promise<boolean>} begin
 * @property {(sql: string, values: string[]) => PromiseLike<unknown>} run
 */

/** @typedef {{ transaction: Layer['begin'], execute(sql: string): PromiseLike<unknown> }} Drizzle */

const PLACEHOLDER = /\?|\$\d/g;

/** @type {Record<'postgres' | 'mysql' | 'sqlite', (hex: string) => string>} */
const LITERALS = {
  postgres: (hex) => `convert_from(decode('${hex}', 'hex'), 'UTF8')`,
  mysql: (hex) => `X'${hex}'`,
  sqlite: (hex) => `CAST(X'${hex}' AS TEXT)`,
};

/**
 * Kysely does not name its dialect, but its SQL shows it.
 * @type {Record<string, string>}
 */
const KYSELY_DIALECTS = { 'select $1 as "a"': 'postgres', 'select ? as `a`': 'mysql', 'select ? as "a"': 'sqlite' };

/**
 * @param {unknown} given
 * @returns {Layer | undefined}
 */
function layerOf(given) {
  const database = /** @type {never} */ (given);
  if (has(given, 'queryBuilder', 'raw')) return knex(database);
  if (has(given, '$with', 'execute')) return drizzle(database);
  if (has(given, 'selectNoFrom', 'executeQuery')) return kysely(database);
  if (has(given, 'unsafe', 'begin') || has(given, 'unsafe', 'savepoint')) return postgresJs(database);
  return undefined;
}

/**
 * @param {Knex} database
 * @returns {Layer}
 */
function knex(database) {
  return {
    dialect: database.client.dialect,
    inTransaction: Boolean(database.isTransaction),
    begin: (body) => database.transaction(body),
    run: (sql, values) => database.raw(sql.replace(PLACEHOLDER, '?'), values),
  };
}

/**
 * @param {Drizzle} database
 * @returns {Layer}
 */
function drizzle(database) {
  const dialect = has(database, 'selectDistinctOn') ? 'postgres' : 'mysql';
  return {
    dialect,
    inTransaction: has(database, 'rollback'),
    begin: (body) => database.transaction(body),
    run: (sql, values) => database.execute(withLiterals(dialect, sql, values)),
  };
}

/**
 * Drizzle takes parameters only through its own `sql` tag, which this package cannot import. So the
 * values go into the statement, in hex, which leaves nothing to escape.
 * @param {keyof LITERALS} dialect
 * @param {string} sql
 * @param {string[]} values
 */
function withLiterals(dialect, sql, values) {
  let next = 0;
  return sql.replace(PLACEHOLDER, () => LITERALS[dialect](Buffer.from(values[next++]).toString('hex')));
}

/**
 * @param {Kysely<unknown>} database
 * @returns {Layer}
 */
function kysely(database) {
  return {
    dialect: KYSELY_DIALECTS[database.selectNoFrom((select) => select.val(1).as('a')).compile().sql],
    inTransaction: database.isTransaction,
    begin: (body) => database.transaction().execute(body),
    run(sql, parameters) {
      /** @type {CompiledQuery['query']} */
      const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
      return database.executeQuery({ sql, parameters, query, queryId: { queryId: 'fiscalhook' } });
    },
  };
}

/**
 * @param {Sql} database
 * @returns {Layer}
 */
function postgresJs(database) {
  return {
    dialect: 'postgres',
    inTransaction: has(database, 'savepoint'),
    begin: (body) => database.begin(body),
    run: (sql, values) => database.unsafe(sql, values),
  };
}

/**
 * @param {unknown} transaction
 * @returns {Session | undefined} Undefined if it is not a transaction of one of these.
 */
function layerSessionOf(transaction) {
  const layer = layerOf(transaction);
  if (!layer?.inTransaction) return undefined;
  const { dialect = '', run } = layer;
  return {
    client: transaction,
    identity: Object(transaction),
    dialect,
    run: async (sql) => run(sql, []),
    savepoint: async (name) => run(`SAVEPOINT ${name}`, []).then(() => true),
    async insert({ statement, parameters, duplicateKey }) {
      // Each driver under these layers counts rows in its own way, but they all return rows alike.
      if (dialect !== 'mysql') return hasRows(await run(`${statement} RETURNING 1`, parameters));
      return run(statement, parameters).then(
        () => true,
        (error) => ((error.cause ?? error).errno === duplicateKey ? false : Promise.reject(error)),
      );
    },
  };
}

/**
 * A result that cannot be read must not pass for a repeat, or the work would never be done.
 * @param {unknown} result
 */
function hasRows(result) {
  const rows = Object(result).rows ?? result;
  return Array.isArray(rows) ? rows.length > 0 : refuseDriver();
}

function refuseDriver() {
  return native.refuseConfig("this driver's results cannot be read: run firstTimeStatement through it yourself");
}

module.exports = { layerOf, layerSessionOf, refuseDriver, withLiterals };
