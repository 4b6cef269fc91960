import type { Event } from './event.js';

interface ScopeOption {
  /** Names the effect. Each effect of an event has its own. */
  scope: string;
}

/**
 * Runs `work` only the first time for this event and scope, and says whether it ran. Call it inside
 * the transaction that does the work, with better-sqlite3's database.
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

/** The statement that creates the table of `firstTime`, for your own migration. */
export function firstTimeSchema(dialect: 'sqlite' | 'postgres' | 'mysql' | 'mariadb'): string;
