'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { sign } = require('fiscalhook');

const { SECRET, delivery, receiver, send, verified, verifier } = require('./support.js');

const THEN = new Date('2021-03-04T05:06:07.089Z');

test('signing, verifying and receiving follow fake timers', async (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: THEN });
  const [{ hooks }, sent] = [receiver(), delivery()];
  assert.match(sign(SECRET, '{}'), /^t=1614834367,/);
  assert.deepEqual(verified().signedAt, new Date('2021-03-04T05:06:07Z'));
  assert.equal((await send(hooks, sent)).status, 200);

  t.mock.timers.tick(301_000);
  assert.throws(() => verifier.verify(sent.body, sent.headers), { code: 'timestamp_too_old' });
  assert.throws(() => verifier.verifySignature(sent.body, sent.headers), { code: 'timestamp_too_old' });
  assert.equal((await send(hooks, sent)).outcome, 'timestamp_too_old');
});

test('a worker runs while every timer is fake', async (t) => {
  t.mock.timers.enable({ now: THEN });
  const hooks = receiver({ store: ':memory:', deferred: true }).hooks.on('*', () => {});
  await send(hooks);
  assert.equal((await hooks.work({ maxSeconds: 0.5 })).handled, 1);
});
