'use strict';

// Loads the addon, and makes its functions throw the public error classes.

const file = require('./addon-path.js');
const errors = require('./errors.js');

/** @import { Addon, Failure } from './addon.js' */

/** @returns {Addon} */
function load() {
  try {
    return require(file);
  } catch (cause) {
    throw new Error(
      `fiscalhook could not load ${file}. Install a tarball built for ${process.platform}-` +
        `${process.arch}, or install from the git repository with Rust present and install ` +
        'scripts allowed. With a bundler, mark fiscalhook as external.',
      { cause },
    );
  }
}

/**
 * @param {(...args: unknown[]) => unknown} call
 * @returns {(...args: unknown[]) => unknown}
 */
function withPublicErrors(call) {
  return (...args) => {
    try {
      return call(...args);
    } catch (thrown) {
      const failure = /** @type {Failure} */ (thrown);
      if (!Object.hasOwn(errors, failure.class)) throw thrown;
      throw new errors[failure.class](failure.message, failure.code, failure.httpStatus);
    }
  };
}

const calls = Object.entries(load()).map(([name, call]) => [name, withPublicErrors(call)]);

module.exports = /** @type {Addon} */ (Object.fromEntries(calls));
