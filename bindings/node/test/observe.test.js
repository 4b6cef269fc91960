'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const Sentry = require('@sentry/node');
const { RetryLater, VerificationError } = require('fiscalhook');
const prometheus = require('prom-client');

const { runSnippet, snippet } = require('./manual.js');
const { SECRET, delivery, receiver, send } = require('./support.js');

function observed(options) {
  const [{ hooks, logs }, seen] = [receiver(options), []];
  return { hooks: hooks.observe((observation) => seen.push(observation)), logs, seen };
}

test('an observer sees the delivery and the attempt, with the very error that was thrown', async () => {
  const { hooks, logs, seen } = observed({ secrets: () => SECRET, deferred: true, maxAttempts: 1 });
  const error = new Error('no invoice', { cause: new RangeError('no stock') });
  hooks.on('*', () => Promise.reject(error));
  await send(hooks, delivery({ id: 'evt-1' }), { account: 'shop' });
  await hooks.work({ untilIdle: true });

  const both = { provider: 'emissornfe', account: 'shop', event: 'evt-1', seconds: 'number' };
  assert.deepEqual(seen.map((it) => ({ ...it, event: it.event.id, seconds: typeof it.seconds })), [
    { ...both, outcome: 'queued', attempt: null, error: null, dead: false },
    { ...both, outcome: 'handler_failed', attempt: 1, error, dead: true },
  ]);
  assert.equal(seen[1].error, error);
  assert.match(logs.join(), /no invoice.*caused by 'RangeError: no stock'/);
});

test('handlers that fail together are each seen with their own error', async () => {
  const { hooks, seen } = observed({ deferred: true });
  hooks.on('*', ({ ref }) => Promise.reject(new Error(ref)));
  for (const ref of 'abcd') await send(hooks, delivery({ data: { ref } }));
  await hooks.work({ concurrency: 4, untilIdle: true });
  assert.deepEqual(seen.slice(4).map(({ event, error }) => event.ref + error.message).sort(), ['aa', 'bb', 'cc', 'dd']);
});

test('a wrong secret at one shop is seen and logged with its provider and account', async () => {
  const { hooks, logs, seen } = observed({ secrets: () => 'whsec_other' });
  await send(hooks, delivery(), { account: 'shop-137' });
  const [{ outcome, account, event, error }] = seen;
  assert.deepEqual([outcome, account, event], ['signature_mismatch', 'shop-137', null]);
  assert.ok(error instanceof VerificationError);
  assert.match(logs[0], /\[emissornfe account="shop-137"\]$/);
});

test('an observer that throws or rejects is logged, and changes nothing', async () => {
  const { hooks, logs } = receiver();
  const outcomes = [];
  hooks.observe(() => assert.fail('thrown')).observe(() => Promise.reject(new Error('rejected')));
  hooks.observe(({ outcome }) => outcomes.push(outcome)).on('*', () => {});
  assert.equal((await send(hooks)).status, 200);
  await new Promise(setImmediate);
  assert.deepEqual(outcomes, ['handled']);
  assert.match(logs.join('\n'), /^an observer failed.*thrown.*\nan observer failed.*rejected/);
});

/** A delivery that is handled, one that is put off, one that fails, and a forgery. */
async function deliverFour(hooks) {
  const thrown = { early: new RetryLater(1), bad: new Error('no invoice', { cause: new RangeError('no stock') }) };
  hooks.on('*', ({ ref }) => ref in thrown && Promise.reject(thrown[ref]));
  for (const ref of ['good', 'early', 'bad']) await send(hooks, delivery({ id: ref, data: { ref } }));
  await send(hooks, { ...delivery(), body: '{}' });
}

test("the manual's Sentry observer reports a failure with its cause, and no forgery", async () => {
  const [{ hooks }, reports] = [receiver(), []];
  const keep = async ([, items]) => {
    reports.push(...items.filter(([{ type }]) => type === 'event').map(([, report]) => report));
    return {};
  };
  Sentry.init({ dsn: 'http://test@127.0.0.1/1', transport: () => ({ send: keep, flush: async () => true }) });
  await runSnippet(snippet('captureException'), { hooks, Sentry });
  await deliverFour(hooks);
  await Sentry.close();
  assert.equal(reports.length, 1);
  assert.deepEqual(reports[0].exception.values.map(({ value }) => value), ['no stock', 'no invoice']);
  assert.deepEqual([reports[0].tags.provider, reports[0].tags.event], ['emissornfe', 'bad']);
});

test("the manual's Prometheus observer counts each outcome", async () => {
  const { hooks } = receiver();
  await runSnippet(snippet('Histogram'), { hooks, prometheus });
  await deliverFour(hooks);
  assert.deepEqual(
    (await prometheus.register.metrics()).match(/^fiscalhook_seconds_count.*/gm),
    ['handled', 'retry_later', 'handler_failed', 'signature_mismatch'].map(
      (outcome) => `fiscalhook_seconds_count{provider="emissornfe",outcome="${outcome}"} 1`,
    ),
  );
});
