import type { Event } from './node-event.js';

interface ScopeOption {
  /** Names the effect. Each effect of an event has its own. */
  scope: string;
  /** `state` makes the effect happen once for a note and kind, whatever the event's id. The default is `event`. */
  per?: 'event' | 'state' | undefined;
}

type Dialect = 'sqlite' | 'postgres' | 'mysql' | 'mariadb';

/** A database of node:sqlite, or Drizzle's on SQLite. */
type Synchronous = { isTransaction: boolean; exec: unknown } | { $with: unknown; run: unknown };

/** A database or a transaction of Knex, Drizzle, Kysely or postgres.js. */
type Layer = { queryBuilder: unknown } | { $with: unknown } | { selectNoFrom: unknown } | { unsafe: unknown };

/** What a layer gives to the callback of a transaction. */
type TransactionOf<Database> = Database extends
  | { transaction(): { execute(body: (transaction: infer Transaction) => never): unknown } }
  | { transaction(body: (transaction: infer Transaction) => never): unknown }
  | { begin(mode: string, body: (transaction: infer Transaction) => never): unknown }
  ? Transaction
  : Database;

/**
 * Runs `work` only the first time for this event and scope, and says whether it ran. Call it inside
 * the transaction that does the work, with better-sqlite3's database. If `work` throws, its writes
 * and the record of this call are undone, and the transaction stays open.
 */
export function firstTime(
  connection: { inTransaction: boolean },
  event: Event,
  options: ScopeOption,
  work: () => unknown,
): boolean;
/** The same with node:sqlite's database, or a transaction of Drizzle on SQLite. */
export function firstTime(connection: Synchronous, event: Event, options: ScopeOption, work: () => unknown): boolean;
/** The same with a transaction of Knex, Drizzle, Kysely or postgres.js. */
export function firstTime(transaction: Layer, event: Event, options: ScopeOption, work: () => unknown): Promise<boolean>;
/** The same with a client of pg or a connection of mysql2. */
export function firstTime(
  connection: { query(...args: never[]): unknown },
  event: Event,
  options: ScopeOption,
  work: () => unknown,
): Promise<boolean>;

interface Queryable {
  query(...args: never[]): unknown;
}

/** The connection that a pool lends or a wrapper holds. mysql2's is always the one with promises. */
type ConnectionOf<Database> = Database extends { promise(): infer Wrapper }
  ? ConnectionOf<Wrapper>
  : Database extends { getConnection(): Promise<infer Connection> }
    ? Connection
    : // pg's `connect` is overloaded, and TypeScript infers from the last form, which has a callback.
      Database extends { totalCount: number; connect(callback: (error: unknown, client: infer Client) => void): void }
      ? NonNullable<Client>
      : Database;

/**
 * Runs `work` only the first time for this event and scope, in a transaction of its own, and says
 * whether it ran. It commits if `work` returns and rolls back if it throws. A transaction that is
 * already open is a `ConfigError`: inside one, use `firstTime`.
 */
export function once<Database extends { inTransaction: boolean }>(
  database: Database,
  event: Event,
  options: ScopeOption,
  work: (database: Database) => unknown,
): boolean;
/** The same with node:sqlite, or Drizzle on SQLite. */
export function once<Database extends Synchronous>(
  database: Database,
  event: Event,
  options: ScopeOption,
  work: (transaction: TransactionOf<Database>) => unknown,
): boolean;
/** The same with Knex, Drizzle, Kysely or postgres.js. Make every query on the transaction that `work` is given. */
export function once<Database extends Layer>(
  database: Database,
  event: Event,
  options: ScopeOption,
  work: (transaction: TransactionOf<Database>) => unknown,
): Promise<boolean>;
/** The same with a pool or a connection, of pg or mysql2. Make every query on the one that `work` is given. */
export function once<Database extends Queryable>(
  database: Database,
  event: Event,
  options: ScopeOption,
  work: (connection: ConnectionOf<Database>) => unknown,
): Promise<boolean>;

/** The statement that creates the table of `once` and `firstTime`, for your own migration. */
export function firstTimeSchema(dialect: Dialect): string;

/**
 * The insert behind `firstTime`, to run inside your transaction with any other library. It is the first
 * time if one row is inserted. On MySQL a repeat is error 1062. The placeholders are `$1` and `$2` for
 * PostgreSQL, and otherwise `?`.
 */
export function firstTimeStatement(
  dialect: Dialect,
  event: Event,
  options: ScopeOption,
): { sql: string; parameters: [string, string] };

/** The statement that deletes the records older than `olderThan` seconds, which is at least a day. */
export function firstTimePruneStatement(dialect: Dialect, options: { olderThan: number }): string;
