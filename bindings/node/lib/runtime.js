'use strict';

// All that the files shared with fiscalhook/edge take from Node. ../../edge/lib/runtime.js has the same.

const { inspect, types } = require('node:util');

module.exports = {
  /** @type {(value: unknown, options?: import('node:util').InspectOptions) => string} */
  inspect,
  isAnyArrayBuffer: types.isAnyArrayBuffer,
  isPromise: types.isPromise,
  isUint8Array: types.isUint8Array,
  /** @type {(bytes: Uint8Array) => Uint8Array} */
  unshared: (bytes) => (bytes.buffer instanceof SharedArrayBuffer ? new Uint8Array(bytes) : bytes),
  /** @type {(text: string) => Uint8Array} */
  latin1Bytes: (text) => Buffer.from(text, 'latin1'),
  /** @type {(text: string) => Uint8Array} */
  utf8Bytes: (text) => Buffer.from(text),
  /** @type {(bytes: Uint8Array) => string} */
  utf8Text: (bytes) => (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes)).toString(),
};
