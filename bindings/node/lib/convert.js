'use strict';

// Turns a caller's arguments into the types that the addon takes. The core judges the values.

const { ConfigError } = require('./errors.js');
const native = require('./native.js');
const { inspect, isAnyArrayBuffer, isUint8Array, unshared, utf8Bytes } = require('./runtime.js');

/** @type {Readonly<Record<string, unknown>>} */
const NO_OPTIONS = Object.freeze({});

/** Proves to a constructor that the caller is this package. */
const INTERNAL = Symbol('fiscalhook');

/**
 * @param {unknown} token
 * @param {string} advice Where instances do come from.
 */
function internalOnly(token, advice) {
  if (token !== INTERNAL) native.refuseConfig(`this constructor is private: ${advice}`);
}

/**
 * @param {unknown} value
 * @returns {value is null | undefined}
 */
function isUnset(value) {
  return value === undefined || value === null;
}

/**
 * @param {unknown} value
 * @returns {value is Iterable<unknown>}
 */
function isCollection(value) {
  return typeof value === 'object' && value !== null && Symbol.iterator in value;
}

/**
 * @param {unknown} given
 * @param {readonly string[]} names
 * @returns {Readonly<Record<string, unknown>>}
 */
function options(given, names) {
  if (isUnset(given)) return NO_OPTIONS;
  if (typeof given !== 'object' || isCollection(given) || given instanceof Date) {
    return native.refuseType('options', `an object with any of: ${names.join(', ')}`);
  }
  for (const name of Object.keys(given)) {
    if (!names.includes(name)) {
      const quoted = JSON.stringify(name.slice(0, 20));
      native.refuseConfig(`there is no option ${quoted}: the options are ${names.join(', ')}`);
    }
  }
  return /** @type {Record<string, unknown>} */ (given);
}

/**
 * Any other type becomes NaN, which the core refuses with the argument's own message.
 * @param {unknown} value
 */
function number(value) {
  if (isUnset(value)) return undefined;
  return typeof value === 'number' ? value : NaN;
}

/**
 * The caller's time in Unix seconds, or else that of `Date`, which fake timers can set.
 * @param {unknown} value
 */
function now(value) {
  return number(value) ?? Date.now() / 1000;
}

/**
 * A provider, a store or the like. Any other type becomes a blank, for which the core lists the forms.
 * @param {unknown} value
 */
function name(value) {
  return typeof value === 'string' ? value : '';
}

/**
 * @param {string} label
 * @param {unknown} value
 */
function text(label, value) {
  return typeof value === 'string' ? value : native.refuseType(label, 'text');
}

/**
 * @param {string} label
 * @param {unknown} value
 */
function optionalText(label, value) {
  return isUnset(value) ? undefined : text(label, value);
}

/**
 * The string "false" would be truthy, so only booleans pass.
 * @param {string} label
 * @param {unknown} value
 */
function flag(label, value) {
  if (isUnset(value)) return false;
  return typeof value === 'boolean' ? value : native.refuseType(label, 'true or false');
}

/**
 * What was thrown, as the text to record. Anything can be thrown, and printing it may throw too.
 * @param {unknown} thrown
 */
function failure(thrown) {
  try {
    return typeof thrown === 'string' || thrown instanceof Error ? `${thrown}` : inspect(thrown);
  } catch {
    return 'an error that cannot be printed';
  }
}

/** @param {Readonly<Record<string, unknown>>} given */
function storeOptions({ namespace, lease, retention, maxAttempts }) {
  return {
    namespace: optionalText('namespace', namespace),
    lease: number(lease),
    retention: number(retention),
    maxAttempts: number(maxAttempts),
  };
}

/**
 * An unset secret becomes a blank one, which the core drops.
 * @param {unknown} value
 */
function secret(value) {
  if (isUnset(value)) return '';
  return typeof value === 'string' ? value : native.refuseSecret();
}

/** @param {unknown} value */
function secrets(value) {
  return isCollection(value) ? Array.from(value, secret) : [secret(value)];
}

/**
 * Whether `body` takes this value.
 * @param {unknown} value
 */
function isRaw(value) {
  return typeof value === 'string' || ArrayBuffer.isView(value) || isAnyArrayBuffer(value);
}

/**
 * @param {unknown} value
 * @returns {Uint8Array}
 */
function body(value) {
  // Another thread could change shared memory between the signature check and the parse.
  if (isUint8Array(value)) return unshared(value);
  if (typeof value === 'string') return utf8Bytes(value);
  if (isAnyArrayBuffer(value)) return view(value, 0, value.byteLength);
  if (ArrayBuffer.isView(value)) return view(value.buffer, value.byteOffset, value.byteLength);
  return native.refuseBody();
}

/**
 * @param {ArrayBufferLike} buffer
 * @param {number} offset
 * @param {number} length
 */
function view(buffer, offset, length) {
  // A buffer that was transferred away has no bytes, and cannot be viewed.
  return length === 0 ? new Uint8Array() : body(new Uint8Array(buffer, offset, length));
}

/**
 * @param {unknown} value
 * @returns {string | undefined} Undefined when JSON cannot hold the value.
 */
function json(value) {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/**
 * Gives nothing for a value that a conversion refuses. A receiver answers that, and does not throw.
 * @template T
 * @param {() => T} conversion
 */
function unlessRefused(conversion) {
  try {
    return conversion();
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}

module.exports = {
  INTERNAL,
  body,
  failure,
  flag,
  internalOnly,
  isCollection,
  isRaw,
  isUnset,
  json,
  name,
  now,
  number,
  optionalText,
  options,
  secret,
  secrets,
  storeOptions,
  text,
  unlessRefused,
};
