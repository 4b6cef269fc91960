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
  RetrySchedule,
  Verifier,
  sign,
} = require('fiscalhook');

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
  const options = { tolerance: vector.tolerance, maxBody: vector.max_body };
  const verifier = new Verifier(vector.provider, vector.secrets, options);
  const event = verifier.verify(bodyOf(vector), vector.headers, { now: vector.now });
  return () => {
    assertFields(event.toJSON(), vector.event);
    assert.deepEqual(Event.fromTrusted(event.toJSON()), event);
    verifier.verifySignature(bodyOf(vector), vector.headers, { now: vector.now });
  };
}

// Each makes the case's call, which may throw, and returns the check of its result.
const SUITES = {
  signatures: verification,
  envelopes: verification,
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
      await t.test(`${suite}: ${vector.name}`, () => {
        run(SUITES[suite], vector);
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
