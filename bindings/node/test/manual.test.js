'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');

const fiscalhook = require('fiscalhook');
const ts = require('typescript');

const { SNIPPETS, runSnippet, snippet } = require('./manual.js');
const { delivery, receiver, send } = require('./support.js');

/** What the snippets take for granted. */
const GIVEN = `
  import * as Fiscalhook from 'fiscalhook';
  declare global {
    ${Object.keys(fiscalhook).filter((name) => name !== 'Event').map((name) => `const ${name}: typeof Fiscalhook.${name};`).join('\n')}
    const hooks: Fiscalhook.Receiver, event: Fiscalhook.Event, markInvoiced: (event: Fiscalhook.Event) => Promise<void>;
    const secret: string, body: Buffer, orders: Set<string | null>, assert: typeof import('node:assert');
    const req: import('express').Request, res: import('express').Response;
    const Sentry: typeof import('@sentry/node'), prometheus: typeof import('prom-client');
    const pool: import('pg').Pool, client: import('pg').PoolClient, knex: import('knex').Knex;
    const dataSource: import('typeorm').DataSource, Invoice: new () => { ref: string | null };
  }`;

test("the manual's snippets, and calls with each database library, compile under --strict", () => {
  // Prisma's types exist only once its generator has run.
  const sources = SNIPPETS.filter((code) => !code.includes('prisma.')).map(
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

test("the manual's unit test passes", async () => {
  const refs = [];
  await runSnippet(snippet('whsec_test'), { assert, markInvoiced: ({ ref }) => refs.push(ref) });
  assert.deepEqual(refs, ['P-1']);
});
