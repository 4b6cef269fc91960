'use strict';

const assert = require('node:assert/strict');
const { randomUUID } = require('node:crypto');
const { test } = require('node:test');

const { Dedup, Inbox } = require('fiscalhook');

const { storeFile, verified } = require('./support.js');

const STORES = {
  sqlite: storeFile(),
  postgres: process.env.FISCALHOOK_TEST_POSTGRES,
  mysql: process.env.FISCALHOOK_TEST_MYSQL,
  redis: process.env.FISCALHOOK_TEST_REDIS,
};

for (const [name, store] of Object.entries(STORES)) {
  test(`${name}: a claim goes from acquired to done`, async () => {
    const [dedup, event] = [new Dedup(store, { namespace: randomUUID() }), verified()];
    const first = await dedup.claim(event, { account: 'shop' });
    assert.deepEqual([first.status, first.event.account], ['acquired', 'shop']);
    assert.equal((await dedup.claim(first.event)).status, 'in_progress');
    await first.renew();
    await first.release();
    await assert.rejects(first.complete(), { name: 'StoreError', code: 'lease_lost' });
    await (await dedup.claim(first.event)).complete();
    assert.equal((await dedup.claim(first.event)).status, 'done');
    assert.equal((await dedup.claim(event)).status, 'acquired');
  });
}

for (const name of ['sqlite', 'postgres', 'mysql']) {
  test(`${name}: a dead event is listed, replayed and removed`, async () => {
    const inbox = new Inbox(STORES[name], { namespace: randomUUID(), maxAttempts: 1 });
    const event = verified({ data: { ref: "ação'\0" } });
    assert.deepEqual([await inbox.put(event), await inbox.put(event)], ['queued', 'duplicate']);
    await (await inbox.next()).fail(new RangeError('too far'));
    assert.equal(await inbox.next(), null);

    const [entry] = await inbox.list({ state: 'dead', ref: event.ref });
    assert.deepEqual([entry.event, entry.lastError], [event, 'RangeError: too far']);
    assert.ok(entry.receivedAt instanceof Date);
    assert.deepEqual(await inbox.list({ after: entry.position }), []);

    assert.equal(await inbox.replay(entry.event), true);
    const { oldestWaitingAge, oldestDueAge, ...counts } = await inbox.counts();
    assert.deepEqual(counts, { waiting: 1, held: 0, dead: 0, done: 0, unmatched: 0, due: 1 });
    assert.ok(oldestDueAge !== null && oldestDueAge <= oldestWaitingAge);
    assert.deepEqual([await inbox.remove(event), await inbox.remove(event)], [true, false]);
  });
}

test('a store takes only a real event', async () => {
  const dedup = new Dedup(':memory:');
  await assert.rejects(dedup.claim(verified().toJSON()), { code: 'invalid_config' });
});
