'use strict';

const convert = require('./convert.js');
const native = require('./native.js');

/**
 * @param {unknown} secret
 * @param {unknown} body
 * @param {unknown} [options]
 */
function sign(secret, body, options) {
  const { now } = convert.options(options, ['now']);
  return native.sign(convert.secret(secret), convert.body(body), convert.now(now));
}

class RetrySchedule {
  #provider;

  /** @param {unknown} provider */
  constructor(provider) {
    this.#provider = convert.name(provider);
    this.maxAttempts = native.maxAttempts(this.#provider);
    Object.freeze(this);
  }

  /** @param {unknown} attempt */
  delayAfter(attempt) {
    return native.delayAfter(this.#provider, convert.number(attempt) ?? NaN);
  }
}

module.exports = { RetrySchedule, sign };
