'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');

const fiscalhook = require('fiscalhook');
const ts = require('typescript');

const { CONNECTIONS, POOLS } = require('./databases.js');
const { SNIPPETS, runSnippet, snippet } = require('./manual.js');
const { delivery, receiver, send, verified } = require('./support.js');

/** What the snippets take for granted. */
const GIVEN = `
  import * as Fiscalhook from 'fiscalhook';
  declare global {
    ${Object.keys(fiscalhook).filter((name) => name !== 'Event').map((name) => `const ${name}: typeof Fiscalhook.${name};`).join('\n')}
    const hooks: Fiscalhook.Receiver, event: Fiscalhook.Event, orders: Set<string | null>;
    const Sentry: typeof import('@sentry/node'), prometheus: typeof import('prom-client');
    const pool: import('pg').Pool, client: import('pg').PoolClient, knex: import('knex').Knex;
    const dataSource: import('typeorm').DataSource, Invoice: new () => { ref: string | null };
  }`;

test("the manual's snippets, and calls with each database library, compile under --strict", () => {
  const sources = SNIPPETS.map(
    (code) => `${code.replace(/^const (.*) = require\((.*)\);$/gm, 'import $1 from $2;')}export {};`,
  );
  const files = new Map(
    [GIVEN, ...sources].map((code, number) => {
      // A type in a comment counts only in JavaScript.
      return [path.join(__dirname, `snippet-${number}.${code.includes('@param') ? 'mjs' : 'mts'}`), code];
    }),
  );
  const { options } = ts.convertCompilerOptionsFromJson(
    { strict: true, noEmit: true, checkJs: true, skipLibCheck: true, module: 'node16', lib: ['es2023'], types: ['node'] },
    __dirname,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => files.get(name) ?? ts.sys.readFile(name);
  const program = ts.createProgram([...files.keys(), path.join(__dirname, 'libraries.mts')], options, host);
  assert.ok(sources.length > 10);
  assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host), '');
});

test("the manual's worker puts off an event until its order exists", async () => {
  const [{ hooks }, orders] = [receiver({ store: ':memory:', deferred: true }), new Set(['known'])];
  for (const ref of ['known', 'early']) await send(hooks, delivery({ data: { ref } }));
  const code = snippet('concurrency: 16').replace('16', '16, untilIdle: true');
  assert.deepEqual(await runSnippet(`${code} return [handled, failed, dead];`, { hooks, orders }), [1, 0, 0]);
  orders.add('early');
  hooks.advanceClock(2);
  assert.equal((await hooks.work({ untilIdle: true })).handled, 1);
});

test("the manual's `once` adds an invoice once, after a failure too", async (t) => {
  const { connection: pool, table, rows } = await POOLS['pg pool'](t);
  const sent = delivery({ data: { ref: 'P-1' } });
  // Each receiver has its own store, as if the last had crashed before it recorded the event.
  const outcome = async (name) => {
    const { hooks } = receiver();
    await runSnippet(snippet('in a migration').replace('invoices', name), { hooks, pool });
    return (await send(hooks, sent)).outcome;
  };
  const outcomes = [await outcome('missing'), await outcome(table), await outcome(table)];
  assert.deepEqual([outcomes, await rows()], [['handler_failed', 'handled', 'handled'], ['P-1']]);
});

test("the manual's own transaction is rolled back on a failure, and then commits once", async (t) => {
  const { connection: client, table, rows } = await CONNECTIONS.pg(t);
  const event = verified({ data: { ref: 'P-1' } });
  const deliver = (name) => runSnippet(snippet('ROLLBACK').replace('invoices', name), { client, event });
  await assert.rejects(deliver('missing'), /does not exist/);
  await deliver(table).then(() => deliver(table));
  assert.deepEqual(await rows(), ['P-1']);
});
