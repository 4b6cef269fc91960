'use strict';

const convert = require('./convert.js');
const native = require('./native.js');

/**
 * Anything can be thrown, and `instanceof` itself throws for some of it.
 * @type {(thrown: unknown) => thrown is RetryLater}
 */
let isRetryLater;

class RetryLater extends Error {
  #brand = true;

  /** @param {unknown} seconds */
  constructor(seconds) {
    const delay = convert.number(seconds) ?? NaN;
    native.checkDelay(delay);
    super(`retry in ${delay} s`);
    this.seconds = delay;
    Object.defineProperty(this, 'seconds', { writable: false, configurable: false });
  }

  static {
    /** @type {typeof isRetryLater} */
    isRetryLater = (thrown) => typeof thrown === 'object' && thrown !== null && #brand in thrown;
  }
}

Object.defineProperty(RetryLater.prototype, 'name', { value: 'RetryLater', writable: true });

module.exports = { RetryLater, isRetryLater };
