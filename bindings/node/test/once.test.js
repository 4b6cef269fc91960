'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { setTimeout } = require('node:timers/promises');

const { firstTime, once } = require('fiscalhook');

const { ASYNCHRONOUS, CONNECTIONS, FAILURE, POOLS, fail } = require('./databases.js');
const { runSnippet, snippet } = require('./manual.js');
const { delivery, receiver, verified } = require('./support.js');

const scope = 'invoice';

for (const [name, connect] of Object.entries({ ...CONNECTIONS, ...POOLS })) {
  test(`${name}: work that throws is rolled back, and then committed once`, async (t) => {
    const { connection, add, rows } = await connect(t);
    const event = verified();
    const attempt = async (ref, end) =>
      once(connection, event, { scope }, (client) => {
        const added = add(client, ref);
        return added.then ? added.then(end) : end?.();
      });
    // More failures than a pool has connections.
    for (const ref of 'abc') await assert.rejects(attempt(ref, fail), FAILURE);
    assert.deepEqual([await attempt('d'), await attempt('e')], [true, false]);
    assert.deepEqual(await rows(), ['d']);
  });
}

for (const [name, connect] of Object.entries({ ...ASYNCHRONOUS, ...POOLS })) {
  test(`${name}: calls at the same time each have their own transaction`, async (t) => {
    const { connection, add, rows } = await connect(t);
    const events = { a: verified(), b: verified(), fails: verified() };
    const attempt = (ref) =>
      once(connection, events[ref], { scope }, (client) => add(client, ref).then(() => ref === 'fails' && fail()));
    await Promise.allSettled(['a', 'fails', 'a', 'b', 'b'].map(attempt));
    assert.deepEqual(await rows(), ['a', 'b']);
  });

  test(`${name}: inside once, firstTime nests and once is refused`, async (t) => {
    const { connection, add, rows } = await connect(t);
    const event = verified();
    await once(connection, event, { scope }, async (client) => {
      await firstTime(client, event, { scope: 'mail' }, () => add(client, 'mail'));
      await assert.rejects(once(client, event, { scope: 'stock' }, assert.fail), /already open/);
    });
    assert.deepEqual(await rows(), ['mail']);
  });
}

for (const [name, connect] of Object.entries(CONNECTIONS)) {
  test(`${name}: an open transaction is refused, and left as it was`, async (t) => {
    const { connection, run, add, rows } = await connect(t);
    await run('BEGIN');
    await add(connection, 'mine');
    await assert.rejects(async () => once(connection, verified(), { scope }, assert.fail), {
      name: 'ConfigError',
      message: /already open: inside it, use firstTime/,
    });
    await run('ROLLBACK');
    assert.deepEqual(await rows(), []);
  });
}

for (const [name, connect] of Object.entries(POOLS)) {
  test(`${name}: a connection lost during the work is an error, and is replaced`, async (t) => {
    const { connection: pool, observe, add, rows } = await connect(t);
    const event = verified();
    const lose = async (client) => {
      await add(client, 'lost');
      await observe(client.threadId ? `KILL ${client.threadId}` : `SELECT pg_terminate_backend(${client.processID})`);
      await setTimeout(100);
    };
    await assert.rejects(once(pool, event, { scope }, lose));
    assert.equal(await once(pool, event, { scope }, (client) => add(client, 'kept')), true);
    assert.deepEqual(await rows(), ['kept']);
  });
}

test('what is no database is refused', () => {
  assert.throws(() => once('postgres://', verified(), { scope }, assert.fail), /a pool or a connection/);
});

const [WITH_ONCE, WITH_FIRST_TIME] = ['await once(pool', 'await firstTime(client'].map(snippet);
// As the first release's manual had it.
const WITHOUT_ROLLBACK = `
  await client.query('BEGIN');
  await firstTime(client, event, { scope: 'invoice' }, async () => {
    await client.query('INSERT INTO invoices (ref) VALUES ($1)', [event.ref]);
  });
  await client.query('COMMIT');`;

/** A receiver that runs a snippet, whose work throws after its insert if `fails` says so. */
async function receiverWith(snippet, { connection, table }, fails) {
  const { hooks } = receiver();
  const setup = snippet === WITH_ONCE ? snippet : `hooks.on('authorized', async (event) => {${snippet}});`;
  const source = setup.replace('invoices', table).replace('[event.ref]);', '$& if (fails(event)) fail();');
  await runSnippet(source, { hooks, pool: connection, client: connection, fails, fail });
  return async ({ body, headers }) => (await hooks.handle(body, headers)).outcome;
}

for (const [name, snippet, connect] of [
  ['once', WITH_ONCE, POOLS['pg pool']],
  ['firstTime', WITH_FIRST_TIME, CONNECTIONS.pg],
  ['firstTime with no rollback', WITHOUT_ROLLBACK, CONNECTIONS.pg],
]) {
  test(`the manual's ${name} makes one invoice of three deliveries, though it throws once`, async (t) => {
    const [shop, sent] = [await connect(t), delivery({ data: { ref: 'P-1' } })];
    let runs = 0;
    const deliver = await receiverWith(snippet, shop, () => runs++ === 0);
    const outcomes = [await deliver(sent), await deliver(sent), await deliver(sent)];
    assert.deepEqual(outcomes, ['handler_failed', 'handled', 'duplicate']);
    assert.deepEqual(await shop.rows(), ['P-1']);
  });

  test(`the manual's ${name} loses nothing when deliveries overlap`, async (t) => {
    const [shop, refs, tried] = [await connect(t), [...'abcdef'], new Set('ace')];
    const deliver = await receiverWith(snippet, shop, ({ ref }) => !tried.has(ref) && tried.add(ref));
    const sent = refs.map((ref) => delivery({ data: { ref } }));
    await Promise.all(sent.map(deliver));
    for (const again of [...sent, ...sent]) await deliver(again);
    assert.deepEqual(await shop.rows(), refs);
  });
}
