'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');

const {
  AccessKey,
  Cnpj,
  Event,
  FiscalhookError,
  Inbox,
  Receiver,
  RetryLater,
  RetrySchedule,
  Verifier,
  sign,
} = require('fiscalhook');

const { SILENT, storeFile } = require('./support.js');

const DIRECTORY = path.join(__dirname, '../../../vectors');

const bodyOf = (vector) => Buffer.from(vector.body_base64, 'base64');
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function assertFields(actual, expected) {
  for (const [name, value] of Object.entries(expected)) {
    if (name === 'note' && value !== null) assertFields(actual.note, value);
    else assert.deepEqual({ [name]: actual[camelCase(name)] }, { [name]: value });
  }
}

function verification(vector) {
  const options = { tolerance: vector.tolerance, maxBody: vector.max_body, header: vector.header };
  const verifier = new Verifier(vector.provider, vector.secrets, options);
  const event = verifier.verify(bodyOf(vector), vector.headers, { now: vector.now });
  return () => {
    assertFields(event.toJSON(), vector.event);
    assert.deepEqual(Event.fromTrusted(event.toJSON()), event);
    verifier.verifySignature(bodyOf(vector), vector.headers, { now: vector.now });
  };
}

async function runStep(vector, step, store) {
  const lookUp = (account) => (account === 'unknown' ? null : vector.secret);
  const { environment } = vector;
  const hooks = new Receiver(vector.provider, 'account' in step ? lookUp : vector.secret, {
    store,
    environment: typeof environment === 'string' ? environment : (account) => environment[account],
    header: vector.header,
    oncePerState: vector.once_per_state,
    deferred: step.deferred,
    namespace: step.namespace,
    logger: SILENT,
  });
  const ran = [];
  vector.handlers.forEach(({ on, include_stale: includeStale }, handler) => {
    const record = ({ id, origin, stale }) => {
      ran.push({ handler, id: origin === 'query' ? origin : id, stale });
      if (step.fail) throw new Error('asked to fail');
      if (step.retry_later) throw new RetryLater(step.retry_later);
    };
    hooks.on(on, record, { includeStale });
  });
  const result = await act(hooks, new Inbox(store), step, vector.now).catch((error) => ({ error: error.code ?? error }));
  const expected = Object.entries(step).filter(([name]) => RESULTS.includes(name));
  assert.deepEqual({ ...result, ran }, Object.fromEntries(expected));
}

const RESULTS = ['outcome', 'status', 'history', 'erased', 'error', 'ran'];

async function act(hooks, inbox, step, now) {
  const { action, body, ref, account } = step;
  if (action === 'work') return hooks.work({ untilIdle: true }).then(() => ({}));
  if (action === 'history') {
    const entries = await inbox.history(ref, { account });
    return { history: entries.map(({ kind, outcome, attempts }) => ({ kind, outcome, attempts })) };
  }
  if (action === 'erase') {
    return { erased: await (ref === undefined ? inbox.eraseAccount(account) : inbox.erase(ref, { account })) };
  }
  const { outcome, status } = await (action === 'reconcile'
    ? hooks.reconcile(body, { kind: step.kind, account })
    : hooks.handle(body, step.headers ?? step.signature, { account, now }));
  return { outcome, status };
}

// Each makes the case's call, which may throw, and returns the check of its result.
const SUITES = {
  signatures: verification,
  envelopes: verification,
  scenarios: (vector) => async () => {
    const store = storeFile();
    for (const step of vector.steps) await runStep(vector, step, store);
  },
  identifiers(vector) {
    const parsed = { cnpj: Cnpj, access_key: AccessKey }[vector.type].parse(vector.text);
    return () => assertFields(parsed, vector.parsed);
  },
  signing(vector) {
    const header = sign(vector.secret, bodyOf(vector), { now: vector.now });
    return () => assert.equal(header, vector.header);
  },
  retries(vector) {
    const schedule = new RetrySchedule(vector.provider);
    const delay = schedule.delayAfter(vector.attempt);
    return () => {
      assert.equal(delay, vector.delay);
      assert.equal(schedule.maxAttempts, vector.max_attempts);
    };
  },
};

function run(suite, vector) {
  if (!vector.error) return suite(vector)();
  assert.throws(
    () => suite(vector),
    (error) => {
      assert.ok(error instanceof FiscalhookError, error);
      assert.equal(error.code, vector.error);
      assert.ok(error.message.includes(vector.mentions ?? ''), error.message);
      return true;
    },
  );
}

test('every conformance vector holds', async (t) => {
  let total = 0;
  for (const file of fs.readdirSync(DIRECTORY).filter((name) => name.endsWith('.json'))) {
    const { suite, count, cases } = require(path.join(DIRECTORY, file));
    let ran = 0;
    for (const vector of cases) {
      await t.test(`${suite}: ${vector.name}`, async () => {
        await run(SUITES[suite], vector);
        ran += 1;
      });
    }
    assert.equal(ran, count, file);
    total += ran;
  }
  assert.ok(total > 0);
  const report = process.env.FISCALHOOK_VECTOR_REPORT;
  if (report) fs.writeFileSync(path.join(report, 'node'), `${total}\n`);
});
