'use strict';

// Loads the addon, and makes its functions throw the public error classes.

const { existsSync } = require('node:fs');
const { types } = require('node:util');

const file = require('./addon-path.js');
const errors = require('./errors.js');

/** @import { Addon, Failure } from './addon.js' */

/** @type {(value: unknown) => value is Promise<[Failure | null, unknown]>} */
const isPromise = /** @type {never} */ (types.isPromise);

/** @returns {Addon} */
function load() {
  try {
    // A release keeps each platform's addon in a package of its own.
    const prebuilt = `fiscalhook-${process.platform}-${process.arch}`;
    return require(existsSync(file) ? file : prebuilt);
  } catch (cause) {
    throw new Error(
      `fiscalhook could not load ${file}. Install a tarball built for ${process.platform}-` +
        `${process.arch}, or install from the git repository with Rust present and install ` +
        'scripts allowed. With a bundler, mark fiscalhook as external.',
      { cause },
    );
  }
}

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

const calls = Object.entries(load()).map(([name, call]) => [name, withPublicErrors(call)]);

module.exports = { .../** @type {Addon} */ (Object.fromEntries(calls)), publicError };
