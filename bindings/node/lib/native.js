'use strict';

// Loads the addon, and makes its functions throw the public error classes.

const { types } = require('node:util');

const errors = require('./errors.js');
const loadAddon = require('./load-addon.js');

/** @import { Addon, Failure } from './addon.js' */

/** @type {(value: unknown) => value is Promise<[Failure | null, unknown]>} */
const isPromise = /** @type {never} */ (types.isPromise);

/** @param {unknown} thrown */
function publicError(thrown) {
  const failure = /** @type {Failure} */ (thrown);
  if (!Object.hasOwn(errors, failure.class)) return thrown;
  return new errors[failure.class](failure.message, failure.code, failure.httpStatus);
}

/**
 * Work in the background ends in a pair, of which one half is null.
 * @param {[Failure | null, unknown]} outcome
 */
function settle([failure, value]) {
  if (failure) throw publicError(failure);
  return value;
}

/**
 * @param {(...args: unknown[]) => unknown} call
 * @returns {(...args: unknown[]) => unknown}
 */
function withPublicErrors(call) {
  return (...args) => {
    try {
      const result = call(...args);
      return typeof result === 'object' && isPromise(result) ? result.then(settle) : result;
    } catch (thrown) {
      throw publicError(thrown);
    }
  };
}

const addon = /** @type {Addon} */ (loadAddon());
const calls = Object.entries(addon).map(([name, call]) => [name, withPublicErrors(call)]);

module.exports = { .../** @type {Addon} */ (Object.fromEntries(calls)), publicError };
