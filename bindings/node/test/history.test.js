'use strict';

// Histories and queries, as Node sees them. The vectors have their rules.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Event, Inbox } = require('fiscalhook');

const { receiver, verified } = require('./support.js');

const NOTE = { ref: 'P-1', cnpj_emitente: '11222333000181', ambiente: 'homologacao' };

test('an entry has every field, and a list takes an account', async () => {
  const [inbox, event] = [new Inbox(':memory:'), verified({ data: { ref: 'P-1' } })];
  await inbox.put(event, { account: 'a' });
  const [{ at, ...entry }] = await inbox.history('P-1');
  const { id, type, kind } = event;
  assert.deepEqual(entry, { id, type, kind, outcome: 'queued', account: 'a', attempts: 0, error: null });
  assert.ok(at instanceof Date);
  assert.deepEqual(await inbox.list({ account: 'b' }), []);
});

test('a missing reference erases nothing', async () => {
  const inbox = new Inbox(':memory:');
  await inbox.put(verified(), { account: 'a' });
  await assert.rejects(inbox.erase(undefined, { account: 'a' }), /ref must be text/);
  assert.equal((await inbox.list({ account: 'a' })).length, 1);
});

test("a query's event survives a job queue, and can be replayed", async () => {
  const { hooks } = receiver();
  let query;
  hooks.on('cancelled', (event) => (query = event));
  await hooks.reconcile(Buffer.from(JSON.stringify(NOTE)), { kind: 'cancelled' });
  assert.deepEqual([query.origin, query.data], ['query', NOTE]);
  for (const copy of [structuredClone(query), JSON.parse(JSON.stringify(query))]) {
    assert.deepEqual(Event.fromTrusted(copy).toJSON(), query.toJSON());
  }
  const inbox = new Inbox(':memory:');
  assert.deepEqual([await inbox.put(query), await inbox.replay(query)], ['queued', true]);
});

test('a parsed note is refused by name', async () => {
  await assert.rejects(receiver().hooks.reconcile(NOTE), /note must be .* before any parsing/);
});
