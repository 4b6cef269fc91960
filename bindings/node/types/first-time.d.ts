import type { Event } from './event.js';

interface ScopeOption {
  /** Names the effect. Each effect of an event has its own. */
  scope: string;
}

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
/** The same with a pool or a connection, of pg or mysql2. Make every query on the one that `work` is given. */
export function once<Database extends Queryable>(
  database: Database,
  event: Event,
  options: ScopeOption,
  work: (connection: ConnectionOf<Database>) => unknown,
): Promise<boolean>;

/** The statement that creates the table of `once` and `firstTime`, for your own migration. */
export function firstTimeSchema(dialect: 'sqlite' | 'postgres' | 'mysql' | 'mariadb'): string;
