'use strict';

// The addon's functions that verifying needs, in WebAssembly. ../src/calls.rs answers them.

const { call } = require('./instance.js');
const { utf8Text } = require('./runtime.js');

/** @import { NativeHeaders, VerifyingAddon } from '../../node/lib/addon.js' */
/** @import { Field } from './instance.js' */

/**
 * A verifier is its settings, sent again with each call. Workers make one for each request, and
 * nothing would free those that stayed in the instance.
 * @typedef {{ settings: Field[], maxBody: number }} Handle
 */

/** Well below any engine's limit on a call's arguments. */
const CHUNK_BYTES = 8192;

/** @type {(...fields: Field[]) => string} */
const text = (...fields) => utf8Text(call(fields));

/** @type {(...fields: Field[]) => never} */
const refuse = (...fields) => /** @type {never} */ (call(fields));

/**
 * One byte to a character. `TextDecoder` cannot do this: its `latin1` is Windows-1252.
 * @param {Uint8Array} bytes
 */
function record(bytes) {
  let characters = '';
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    characters += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK_BYTES));
  }
  return characters;
}

/**
 * @param {string} name
 * @param {Handle} verifier
 * @param {Uint8Array} body
 * @param {NativeHeaders} headers
 * @param {number} [now]
 */
function check(name, { settings, maxBody }, body, headers, now) {
  // One byte too many is enough for the core to refuse the body, so the rest is not copied.
  const bytes = body.length > maxBody ? body.subarray(0, maxBody + 1) : body;
  const headerFields = typeof headers === 'string' ? [headers] : [null, headers.length, ...headers.flat()];
  return call([name, ...settings, bytes, ...headerFields, now]);
}

/** @type {VerifyingAddon<Handle>} */
const native = {
  createVerifier(provider, secrets, tolerance, maxBody, header) {
    const settings = [provider, secrets.length, ...secrets, tolerance, maxBody, header];
    return { settings, maxBody: Number(text('maxBody', ...settings)) };
  },
  headerNames: (provider, header) => JSON.parse(text('headerNames', provider, header)),
  recordLayout: () => JSON.parse(text('recordLayout')),
  verify: (...delivery) => record(check('verify', ...delivery)),
  verifySignature: (...delivery) => void check('verifySignature', ...delivery),
  fromTrusted: (json) => record(call(['fromTrusted', json])),
  describe: (json) => text('describe', json),
  parseCnpj: (typed) => text('parseCnpj', typed),
  parseAccessKey: (typed) => text('parseAccessKey', typed),

  refuseBody: () => refuse('refuseBody'),
  refuseHeaders: () => refuse('refuseHeaders'),
  refuseSecret: () => refuse('refuseSecret'),
  refuseIdentifier: () => refuse('refuseIdentifier'),
  refuseType: (name, expected) => refuse('refuseType', name, expected),
  refuseConfig: (message) => refuse('refuseConfig', message),
};

module.exports = native;
