'use strict';

// ../../node/lib/runtime.js, from the web's standard globals alone.

const encoder = new TextEncoder();
// A byte order mark is part of the text, as it is for Node.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * Unlike `instanceof`, this knows a value from another realm.
 * @param {unknown} value
 */
function tag(value) {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** @type {typeof import('../../node/lib/runtime.js')} */
const runtime = {
  inspect: (value) => JSON.stringify(value),
  /** @returns {value is ArrayBufferLike} */
  isAnyArrayBuffer: (value) => ['ArrayBuffer', 'SharedArrayBuffer'].includes(tag(value)),
  /** @returns {value is Promise<unknown>} */
  isPromise: (value) => tag(value) === 'Promise',
  /** @returns {value is Uint8Array} */
  isUint8Array: (value) => ArrayBuffer.isView(value) && tag(value) === 'Uint8Array',
  // The core reads only the copy in its own memory.
  unshared: (bytes) => bytes,
  latin1Bytes(text) {
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  },
  utf8Bytes: (text) => encoder.encode(text),
  utf8Text: (bytes) => decoder.decode(bytes),
};

module.exports = runtime;
