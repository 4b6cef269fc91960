'use strict';

const assert = require('node:assert/strict');
const { randomUUID } = require('node:crypto');
const { test } = require('node:test');

const { Inbox, Receiver, RetryLater, testing, work } = require('fiscalhook');

const { SECRET, SILENT, delivery, gate, receiver, send, storeFile } = require('./support.js');

const STORES = {
  memory: ':memory:',
  sqlite: storeFile(),
  postgres: process.env.FISCALHOOK_TEST_POSTGRES,
  mysql: process.env.FISCALHOOK_TEST_MYSQL,
};
const NOTHING = { handled: 0, failed: 0, dead: 0 };

const deferred = (options) => receiver({ store: ':memory:', deferred: true, namespace: randomUUID(), ...options });

async function queue(hooks, refs, options) {
  for (const ref of refs) assert.equal((await send(hooks, delivery({ data: { ref } }), options)).outcome, 'queued');
}

for (const [name, store] of Object.entries(STORES)) {
  test(`${name}: a worker fills its slots and no more, and sums up`, async () => {
    const [{ hooks }, full] = [deferred({ store, maxAttempts: 1 }), gate()];
    let [running, most] = [0, 0];
    hooks.on('*', async ({ ref }) => {
      most = Math.max(most, ++running);
      if (running === 4) full.open();
      await full.opened;
      running--;
      if (ref === 'j') throw new Error('no');
    });
    await queue(hooks, 'abcdefghij');
    assert.deepEqual(await hooks.work({ concurrency: 4, untilIdle: true }), { handled: 9, failed: 1, dead: 1 });
    assert.equal(most, 4);
  });
}

test("a note's events run one at a time, in order", async () => {
  const [{ hooks }, steps] = [deferred(), []];
  hooks.on('*', async ({ kind }) => {
    steps.push(kind);
    await new Promise(setImmediate);
    steps.push('end');
  });
  for (const [type, createdAt] of [['nfe.cancelada', 2], ['nfe.autorizada', 1]]) {
    await send(hooks, testing.delivery('emissornfe', type, SECRET, { createdAt, data: { ref: 'a' } }));
  }
  await hooks.work({ concurrency: 8, untilIdle: true });
  assert.deepEqual(steps, ['authorized', 'end', 'cancelled', 'end']);
});

test("one shop's backlog does not hold up another shop", async () => {
  const [{ hooks }, accounts] = [deferred({ secrets: () => SECRET }), []];
  hooks.on('*', ({ account }) => accounts.push(account));
  await queue(hooks, Array.from({ length: 60 }, (_, number) => `${number}`), { account: 'busy' });
  await queue(hooks, ['a'], { account: 'quiet' });
  await hooks.work({ untilIdle: true });
  assert.ok(accounts.slice(0, 2).includes('quiet'));
});

test('several receivers share one loop, each with its own handlers and observers', async () => {
  const [{ hooks }, calls] = [deferred(), []];
  const other = new Receiver('emitza', SECRET, { store: ':memory:', environment: 'any', deferred: true, logger: SILENT });
  await queue(hooks, 'a');
  await send(other, testing.delivery('emitza', 'nfe.authorized', SECRET));
  for (const [name, each] of Object.entries({ hooks, other })) {
    each.on('*', ({ provider }) => calls.push(`${name} handles ${provider}`));
    each.observe(({ provider }) => calls.push(`${name} sees ${provider}`));
  }
  assert.deepEqual(await work([hooks, other], { concurrency: 2, untilIdle: true }), { ...NOTHING, handled: 2 });
  assert.deepEqual(calls.sort(), ['hooks handles emissornfe', 'hooks sees emissornfe', 'other handles emitza', 'other sees emitza']);
});

test('maxSeconds ends an idle worker, and lets an event in hand finish', async () => {
  const { hooks } = deferred();
  hooks.on('*', () => new Promise((resolve) => setTimeout(resolve, 600)));
  assert.deepEqual(await hooks.work({ maxSeconds: 0.05 }), NOTHING);
  await queue(hooks, 'ab');
  assert.deepEqual(await hooks.work({ maxSeconds: 0.5 }), { ...NOTHING, handled: 1 });
});

test('an aborted worker finishes the event in hand and leaves no listener', async () => {
  const [store, stop, listeners] = [storeFile(), new AbortController(), process.listeners('SIGTERM')];
  const { hooks } = receiver({ store, deferred: true });
  hooks.on('*', () => stop.abort());
  await queue(hooks, 'ab');
  await hooks.work({ signal: stop.signal });
  const { done, waiting } = await new Inbox(store).counts();
  assert.deepEqual({ done, waiting }, { done: 1, waiting: 1 });
  assert.deepEqual(process.listeners('SIGTERM'), listeners);
});

const UNIX_ONLY = { skip: process.platform === 'win32' && 'process.kill() ends the process at once on Windows' };

test('a signal during a handler that never yields stops the worker after that event', UNIX_ONLY, async () => {
  const { hooks } = deferred();
  hooks.on('*', () => process.kill(process.pid, 'SIGTERM'));
  await queue(hooks, 'ab');
  assert.deepEqual(await hooks.work({ untilIdle: true }), { ...NOTHING, handled: 1 });
});

test('RetryLater spends no attempt and logs no error, and a failure spends one', async () => {
  const errors = [];
  const { hooks } = deferred({ logger: { ...SILENT, error: (line) => errors.push(line) } });
  const [attempts, thrown] = [[], [new RetryLater(60), new Error('no')]];
  hooks.on('*', ({ attempt }) => {
    attempts.push(attempt);
    if (thrown.length > 0) throw thrown.shift();
  });
  const after = (seconds) => (hooks.advanceClock(seconds), hooks.work({ untilIdle: true }));
  await queue(hooks, 'a');
  assert.deepEqual([await after(0), await after(30), attempts, errors], [NOTHING, NOTHING, [1], []]);
  assert.deepEqual(await after(30), { ...NOTHING, failed: 1 });
  assert.deepEqual(await after(60), { ...NOTHING, handled: 1 });
  assert.deepEqual(attempts, [1, 1, 2]);
});

test('an event that is put off for a day is dead', async () => {
  const { hooks } = deferred();
  hooks.on('*', () => Promise.reject(new RetryLater(1)));
  await queue(hooks, 'a');
  await hooks.work({ untilIdle: true });
  hooks.advanceClock(86_400);
  assert.deepEqual(await hooks.work({ untilIdle: true }), { ...NOTHING, dead: 1 });
});

test('inline, RetryLater is a 503', async () => {
  const { status, outcome } = await send(receiver().hooks.on('*', () => Promise.reject(new RetryLater(2))));
  assert.deepEqual([status, outcome], [503, 'retry_later']);
});

test('a wrong argument is refused by name', async () => {
  const hooks = deferred().hooks.on('*', () => {});
  for (const [call, message] of [
    ...[0, 1.5, '2', 1001].map((concurrency) => [() => hooks.work({ concurrency }), /concurrency/]),
    ...[-1, undefined, '2'].map((seconds) => [() => new RetryLater(seconds), /delay/]),
    ...[hooks, [{}], []].map((receivers) => [() => work(receivers), /receiver/]),
    [() => hooks.work({ maxSeconds: -1 }), /max_seconds/],
    [() => hooks.work({ signal: true }), /AbortSignal/],
    [() => hooks.work({ signals: 'false' }), /signals/],
    [() => hooks.observe({}), /observer/],
    [() => hooks.advanceClock(), /seconds/],
    [() => receiver().hooks.advanceClock(1), /memory/],
  ]) {
    await assert.rejects(async () => call(), { name: 'ConfigError', message });
  }
});
