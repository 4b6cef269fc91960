'use strict';

// Runs one call in the WebAssembly instance. ../src/request.rs gives the form of a request.

const errors = require('../../node/lib/errors.js');
const compiled = require('./compiled.js');
const { utf8Bytes, utf8Text } = require('./runtime.js');

/** @typedef {Uint8Array | string | number | null | undefined} Field */
/**
 * @typedef {object} Exports What ../src/lib.rs exports.
 * @property {WebAssembly.Memory} memory
 * @property {() => void} start
 * @property {(length: number) => number} reserve
 * @property {() => number} call
 * @property {() => number} reply_start
 * @property {() => number} reply_length
 */

const LENGTH_BYTES = 4;
const NULL = -1;

/** WebAssembly's memory never shrinks, so an instance that a large request has grown is dropped. */
const MAX_KEPT_BYTES = 8 << 20;

/** @type {Exports | undefined} */
let kept;

/**
 * Returns the reply, which is good only until the next call.
 * @param {Field[]} fields The function's name, and then its arguments.
 * @returns {Uint8Array}
 */
function call(fields) {
  const request = fields.map(encode);
  const wasm = kept ?? instantiate();
  // After a trap its stack and its heap cannot be trusted, so it is kept only once it has returned.
  kept = undefined;
  let succeeded;
  try {
    write(wasm, request);
    succeeded = wasm.call();
  } catch (trap) {
    // If even this fails, there is nobody left to word the error.
    if (fields[0] === 'panicked') throw trap;
    return call(['panicked', utf8Text(reply(wasm)) || `${trap}`]);
  }
  if (wasm.memory.buffer.byteLength <= MAX_KEPT_BYTES) kept = wasm;
  if (succeeded) return reply(wasm);

  /** @type {[keyof typeof errors, string, string, number]} */
  const [name, message, code, httpStatus] = JSON.parse(utf8Text(reply(wasm)));
  throw new errors[name](message, code, httpStatus);
}

function instantiate() {
  const wasm = /** @type {Exports} */ (new WebAssembly.Instance(compiled).exports);
  wasm.start();
  return wasm;
}

/** @param {Field} field */
function encode(field) {
  if (field === null || field === undefined) return null;
  return typeof field === 'object' ? field : utf8Bytes(`${field}`);
}

/**
 * @param {Exports} wasm
 * @param {(Uint8Array | null)[]} request
 */
function write(wasm, request) {
  const length = request.reduce((sum, field) => sum + LENGTH_BYTES + (field?.length ?? 0), 0);
  const bytes = view(wasm, wasm.reserve(length), length);
  const lengths = new DataView(bytes.buffer, bytes.byteOffset, length);
  let at = 0;
  for (const field of request) {
    lengths.setInt32(at, field?.length ?? NULL, true);
    at += LENGTH_BYTES;
    // A buffer that was transferred away has no bytes, and cannot be copied.
    if (!field?.length) continue;
    bytes.set(field, at);
    at += field.length;
  }
}

/** @param {Exports} wasm */
function reply(wasm) {
  return view(wasm, wasm.reply_start(), wasm.reply_length());
}

/**
 * @param {Exports} wasm
 * @param {number} start An address, which arrives signed.
 * @param {number} length
 */
function view(wasm, start, length) {
  return new Uint8Array(wasm.memory.buffer, start >>> 0, length);
}

module.exports = { call };
