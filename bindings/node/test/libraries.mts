// Never run: `once` gives each library's own transaction to the work. manual.test.js compiles this,
// because Drizzle's declarations need skipLibCheck, which would also skip the package's own.

import type Sqlite from 'better-sqlite3';
import type { BetterSQLite3Database } from 'drizzle-orm/better-sqlite3';
import type { MySql2Database } from 'drizzle-orm/mysql2';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { type Event, firstTime, once } from 'fiscalhook';
import type { Knex } from 'knex';
import type { Kysely } from 'kysely';
import { createPool } from 'mysql2';
import type { Sql } from 'postgres';

declare const event: Event;
declare const knex: Knex, kysely: Kysely<{ invoices: { ref: string } }>, sql: Sql, sqlite: Sqlite.Database;
declare const drizzle: { pg: NodePgDatabase; mysql: MySql2Database; sqlite: BetterSQLite3Database };
const options = { scope: 'invoice', per: 'state' } as const;

[
  once(createPool(''), event, options, async (connection) => (await connection.execute('DO 0')).length),
  once(knex, event, options, (trx) => trx.isCompleted() || firstTime(trx, event, options, () => {})),
  once(kysely, event, options, (trx) => trx.isTransaction satisfies true),
  once(sql, event, options, (tx) => tx.savepoint(() => firstTime(tx, event, options, () => {}))),
  once(drizzle.pg, event, options, (tx) => tx.rollback()),
  once(drizzle.mysql, event, options, (tx) => tx.rollback()),
  kysely.transaction().execute((trx) => firstTime(trx, event, options, () => {})),
  drizzle.pg.transaction((tx) => firstTime(tx, event, options, () => {})),
] satisfies Promise<boolean>[];

[
  once(sqlite, event, options, (database) => database.pragma('optimize')),
  once(drizzle.sqlite, event, options, (tx) => tx.rollback()),
  drizzle.sqlite.transaction((tx) => firstTime(tx, event, options, () => {})),
] satisfies boolean[];

// @ts-expect-error: a table that the database does not have.
once(kysely, event, options, (trx) => trx.selectFrom('other'));
// @ts-expect-error: a misspelt `per`.
once(knex, event, { scope: 'invoice', per: 'note' }, () => {});
