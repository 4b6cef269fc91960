'use strict';

// What must hold through every entry of libraries.js.

const assert = require('node:assert/strict');
const events = require('node:events');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');

const { firstTime, once } = require('fiscalhook');

const { FAILURE, SHOPS, fail } = require('./databases.js');
const { open } = require('./libraries.js');
const { verified } = require('./support.js');

function testLibrary(dialect, name) {
  function check(behaviour, body) {
    test(`${name} on ${dialect}: ${behaviour}`, async (t) => {
      const { address, table, rows, observe } = await SHOPS[dialect](t);
      const settings = { dialect, name, address, table };
      const library = await open(settings);
      t.after(() => library.close());
      await body({ ...library, t, settings, rows, observe, event: verified() });
    });
  }

  check('a failure before or after the write leaves nothing', async ({ effect, event, rows }) => {
    await assert.rejects(effect(event, 'a', { before: fail }), FAILURE);
    await assert.rejects(effect(event, 'b', { after: fail }), FAILURE);
    assert.deepEqual([await effect(event, 'c'), await effect(event, 'd')], [true, false]);
    assert.deepEqual(await rows(), ['c']);
  });

  check('of two racing transactions, the second works only if the first fails', async ({ t, settings, effect, rows }) => {
    const rival = new Worker(require.resolve('./apps/rival.js'), { workerData: settings });
    t.after(() => rival.terminate());
    for (const fails of [false, true]) {
      const event = verified();
      rival.postMessage({ event, fails });
      await events.once(rival, 'message');
      assert.equal(await effect(event, `after ${fails ? 'rollback' : 'commit'}`), fails);
    }
    assert.deepEqual(await rows(), ['after rollback', 'rival']);
  });

  // A recipe has only the one form.
  if (name === 'TypeORM') return;

  check('any scope is stored as it is, and an effect may be per state', async ({ effect, settings, observe }) => {
    const scope = `${settings.table} ação ? $1 :a '\\ 😀`;
    const [first, second] = ['a', 'b'].map((id) => verified({ id, data: { ref: 'P-1' } }));
    const ran = [];
    for (const per of ['event', 'state']) {
      for (const event of [first, second]) ran.push(await effect(event, per, { options: { scope, per } }));
    }
    assert.deepEqual(ran, [true, true, true, false]);
    const stored = await observe(`SELECT scope FROM fiscalhook_seen WHERE scope LIKE '${settings.table}%'`);
    assert.deepEqual(stored.map((row) => `${row.scope}`), [scope, scope, scope]);
  });

  check('firstTime undoes only its own work, and needs a transaction', async (library) => {
    const { database, transaction, work, event, rows, isSynchronous } = library;
    const attempt = (on, ref, after) => firstTime(on, event, { scope: 'invoice' }, () => work(on, ref, { after }));
    const steps = (on) => [
      () => work(on, 'mine'),
      () => (isSynchronous ? assert.throws : assert.rejects)(() => attempt(on, 'a', fail), FAILURE),
      () => attempt(on, 'b'),
      () => attempt(on, 'c'),
      () => work(on, 'mine too'),
    ];
    await transaction((on) =>
      isSynchronous ? steps(on).forEach((step) => step()) : steps(on).reduce((last, step) => last.then(step), Promise.resolve()),
    );
    assert.deepEqual(await rows(), ['b', 'mine', 'mine too']);
    assert.throws(() => attempt(database, 'd'), { name: 'ConfigError', message: /transaction/ });
  });

  check('once refuses an open transaction', async ({ transaction, event, isSynchronous }) => {
    const nested = (on) => once(on, event, { scope: 'invoice' }, assert.fail);
    await transaction((on) =>
      isSynchronous ? assert.throws(() => nested(on), /already open/) : assert.rejects(async () => nested(on), /already open/),
    );
  });

  check('a missing table is an error, and never a repeat', async ({ database, run, event, isSynchronous }) => {
    // Each of these hides the real table from one connection, or breaks the insert there.
    const hide = 'CREATE TEMPORARY TABLE fiscalhook_seen (other INTEGER)';
    const inner = (on) => firstTime(on, event, { scope: 'inner' }, assert.fail);
    const body = (on) => (isSynchronous ? [run(on, hide), inner(on)] : run(on, hide).then(() => inner(on)));
    await assert.rejects(async () => once(database, event, { scope: 'outer' }, body), /event_key/);
  });

  if (dialect !== 'postgres') return;

  check('an error that the work swallows is not taken for a commit', async ({ database, run, event }) => {
    const swallow = (on) => run(on, 'SELECT nothing').catch(() => {});
    await assert.rejects(once(database, event, { scope: 'invoice' }, swallow), /aborted|nothing|RELEASE/);
  });
}

module.exports = { testLibrary };
