'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { buffer } = require('node:stream/consumers');
const { test } = require('node:test');
const { inspect } = require('node:util');
const vm = require('node:vm');

const { FiscalhookError, VerificationError, Verifier, sign } = require('fiscalhook');

const { SECRET, delivery, verifier } = require('./support.js');

const NAME = 'X-Webhook-Signature';
const { body, headers } = delivery({ id: 'evt_ação' });
const value = headers[NAME];

test('every form of raw body is read', () => {
  const padded = new Uint8Array([0, ...body, 0]);
  const shared = new SharedArrayBuffer(body.length);
  new Uint8Array(shared).set(body);
  for (const form of [
    body,
    body.toString(),
    new Uint8Array(body).buffer,
    padded.subarray(1, -1),
    new DataView(padded.buffer, 1, body.length),
    shared,
    vm.runInNewContext('new Uint8Array(body)', { body }),
  ]) {
    assert.equal(verifier.verify(form, headers).id, 'evt_ação');
  }
});

test('a buffer that was transferred away is an empty body', () => {
  const gone = new ArrayBuffer(8);
  const view = new Uint8Array(gone);
  structuredClone(gone, { transfer: [gone] });
  for (const form of [gone, view])
    assert.equal(sign(SECRET, form, { now: 1 }), sign(SECRET, '', { now: 1 }));
});

test('every form of headers is read', () => {
  for (const form of [
    value,
    Buffer.from(value),
    value.split(','),
    { 'x-webhook-signature': value },
    { 'X-WEBHOOK-signature': value, 'content-length': 7, other: {} },
    { HTTP_X_WEBHOOK_SIGNATURE: value },
    { 'x-webhook-signature': value.split(',') },
    Object.assign(Object.create(null), headers),
    new Map(Object.entries(headers)),
    new Headers(headers),
    Object.entries(headers),
    Object.entries(headers).values(),
    [[Buffer.from(NAME), Buffer.from(value)]],
  ]) {
    assert.equal(verifier.verify(body, form).id, 'evt_ação');
  }
});

test("a real request's headers are read", async (t) => {
  const server = http.createServer().listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const { port } = server.address();
  http.request({ host: '127.0.0.1', port, method: 'POST', headers, agent: false }).end(body);
  const [req, res] = await once(server, 'request');
  const received = await buffer(req);
  res.end();
  assert.equal(verifier.verify(received, req.headers).id, 'evt_ação');
  assert.equal(verifier.verify(received, req.headersDistinct).id, 'evt_ação');
  assert.throws(() => verifier.verify(received, req), { code: 'invalid_config' });
});

test('absent headers are a missing signature', () => {
  for (const form of [undefined, null, '', {}, [], new Headers(), { [NAME]: undefined }]) {
    assert.throws(() => verifier.verify(body, form), { code: 'missing_signature' });
  }
});

test("the other provider's header is named, whatever holds it", () => {
  const other = { 'x-fiscal-signature': value, 'x-webhook-signature': ' ' };
  for (const form of [other, new Headers(other)]) {
    assert.throws(() => verifier.verify(body, form), /X-Fiscal-Signature/);
  }
});

test('unset secrets are dropped from any collection', () => {
  for (const secrets of [[undefined, null, '', SECRET], new Set(['whsec_old', SECRET])]) {
    assert.equal(new Verifier('emissornfe', secrets).verify(body, headers).kind, 'authorized');
  }
  assert.throws(() => new Verifier('emissornfe', undefined), /empty or unset/);
});

test('verifySignature takes a body that is not JSON', () => {
  const header = sign(SECRET, 'plain');
  assert.equal(verifier.verifySignature('plain', header), undefined);
  assert.throws(() => verifier.verifySignature('other', header), { code: 'signature_mismatch' });
  assert.throws(() => verifier.verify('plain', header), { code: 'invalid_payload' });
});

test('an error has its class, code, status and a stack that reaches the caller', () => {
  assert.throws(
    () => verifier.verify(`${body} `, headers),
    (error) => {
      assert.ok(error instanceof VerificationError && error instanceof FiscalhookError);
      assert.deepEqual([error.code, error.httpStatus], ['signature_mismatch', 401]);
      assert.match(error.stack, /^VerificationError: the signature .*verifier\.test\.js/s);
      return true;
    },
  );
});

test('no output holds the secret', () => {
  const everything = { showHidden: true, depth: null, getters: true, customInspect: false };
  assert.ok(!(inspect(verifier, everything) + JSON.stringify(verifier)).includes(SECRET));
  assert.throws(
    () => new Verifier(SECRET, 'emissornfe'),
    (error) => !inspect(error, everything).includes(SECRET),
  );
});
