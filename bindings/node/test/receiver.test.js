'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { inspect } = require('node:util');

const { Receiver } = require('fiscalhook');

const { SECRET, delivery, receiver, send } = require('./support.js');

const outcome = async (...args) => (await send(...args)).outcome;

test('the reply comes after an async handler has finished', async () => {
  const seen = [];
  const { hooks } = receiver();
  hooks.on('authorized', async (event) => {
    await new Promise(setImmediate);
    seen.push(event.id);
  });
  assert.deepEqual(await send(hooks, delivery({ id: 'evt-1' })), {
    status: 200,
    outcome: 'handled',
    headers: { 'Content-Type': 'application/json' },
    body: '{"outcome":"handled"}',
  });
  assert.deepEqual(seen, ['evt-1']);
});

test('whatever a handler throws is a failure, and the event stays undone', async () => {
  const unprintable = Object.assign(new Error(), { toString: null, [Symbol.toPrimitive]: 1 });
  for (const thrown of [new Error('no'), undefined, null, 0, Symbol(), unprintable]) {
    const [{ hooks }, sent] = [receiver(), delivery()];
    let calls = 0;
    hooks.on('*', () => (calls++ === 0 ? Promise.reject(thrown) : null));
    assert.equal(await outcome(hooks, sent), 'handler_failed');
    assert.equal(await outcome(hooks, sent), 'handled');
  }
});

test('a failure is logged on one line, with where it was thrown', async () => {
  const { hooks, logs } = receiver();
  hooks.on('*', () => {
    throw new Error('first\n    at FORGED (x.js:1:1)');
  });
  await send(hooks);
  assert.equal(logs.length, 1);
  assert.match(logs[0], /^a handler failed .*first.*receiver\.test\.js:\d+.*$/);
});

test('a parsed or absent body is a reply that names the fix', async () => {
  for (const body of [{ id: 'evt' }, undefined, null]) {
    const { hooks, logs } = receiver();
    assert.equal((await hooks.handle(body, delivery().headers)).status, 500);
    assert.match(logs[0], /body_not_raw.*middleware/);
  }
});

test('secrets by account may be looked up asynchronously', async () => {
  const secrets = async (account) => ({ a: SECRET, b: 'whsec_other' })[account];
  const accounts = [];
  const { hooks } = receiver({ secrets });
  hooks.on('*', (event) => accounts.push(event.account));
  const outcomes = ['a', 'b', 'c', null].map((account) => outcome(hooks, delivery(), { account }));
  assert.deepEqual(await Promise.all(outcomes), [
    'handled',
    'signature_mismatch',
    'unknown_account',
    'unknown_account',
  ]);
  assert.deepEqual(accounts, ['a']);
});

test('a lookup that throws is never taken for an unknown account', async () => {
  const { hooks } = receiver({ secrets: () => Promise.reject(new Error('down')) });
  assert.equal(await outcome(hooks, delivery(), { account: 'a' }), 'handler_failed');
});

test('unreadable headers, or an account or a secret that is not text, are invalid_config', async () => {
  const sent = delivery();
  for (const [secret, headers, account, message] of [
    [SECRET, 7, 'a', /headers must be/],
    [SECRET, { 'x-webhook-signature': 7 }, 'a', /headers must be/],
    [SECRET, sent.headers, 7, /account must be text/],
    ...[7, [SECRET, {}], Buffer.from(SECRET)].map((secret) => [secret, sent.headers, 'a', /secret must be text/]),
  ]) {
    const { hooks, logs } = receiver({ secrets: () => secret });
    const { status, outcome } = await hooks.handle(sent.body, headers, { account });
    assert.deepEqual([status, outcome], [500, 'invalid_config']);
    assert.match(logs[0], message);
  }
});

test('a wrong setup is refused where it is made', async () => {
  const { hooks } = receiver();
  const refused = (message) => ({ name: 'ConfigError', message });
  assert.throws(() => new Receiver('emitza', SECRET, { environment: 'any' }), refused(/store/));
  assert.throws(() => new Receiver('emitza', SECRET, { store: 'x.db' }), refused(/environment/));
  assert.throws(() => receiver({ deferred: 'false' }), refused(/true or false/));
  assert.throws(() => receiver({ logger: () => {} }), refused(/logger/));
  assert.throws(() => hooks.on('authorised', () => {}), refused(/authorized/));
  assert.throws(() => hooks.on('*', function* () {}), refused(/yield/));
  assert.throws(() => hooks.express({ account: () => 'a' }), refused(/fixed secrets/));
  assert.throws(() => receiver({ secrets: () => SECRET }).hooks.fetch(), refused(/which account/));
  await assert.rejects(send(hooks, delivery(), { account: 'a' }), refused(/fixed secrets/));
  await assert.rejects(hooks.work(), refused(/handler/));
});

test('a logger may have log in place of info', async (t) => {
  const logger = { log: t.mock.fn(), warn() {}, error() {} };
  await send(receiver({ logger }).hooks);
  assert.match(logger.log.mock.calls[0].arguments[0], /has no handler/);
  assert.equal(logger.log.mock.calls[0].this, logger);
});

test('a logger that throws changes no reply', async (t) => {
  const fallback = t.mock.method(console, 'warn', () => {});
  const broken = () => assert.fail('broken');
  const { hooks } = receiver({ logger: { info: broken, warn: broken, error: broken } });
  assert.equal((await hooks.handle('{}', {})).outcome, 'missing_signature');
  assert.equal(fallback.mock.callCount(), 1);
});

test('printing a receiver shows neither its secret nor its store', () => {
  const { hooks } = receiver({ store: 'postgres://user:hunter2@127.0.0.1/shop' });
  assert.equal(inspect(hooks, { showHidden: true, depth: null }), 'Receiver {}');
});
