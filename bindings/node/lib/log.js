'use strict';

// Writes the core's lines to the user's logger, or else warnings and errors to the console.

const { inspect } = require('node:util');

const { failure, isUnset } = require('./convert.js');
const native = require('./native.js');

/** @typedef {Record<'info' | 'warn' | 'error', (message: string) => unknown>} Logger */

const METHODS = /** @type {const} */ ({ info: 'info', warning: 'warn', error: 'error' });

/** @type {Logger} */
const CONSOLE = {
  info: () => {},
  warn: (message) => console.warn('fiscalhook: %s', message),
  error: (message) => console.error('fiscalhook: %s', message),
};

/** @param {unknown} given */
function checkedLogger(given) {
  if (isUnset(given)) return CONSOLE;
  const source = Object(given);
  // NestJS's logger has `log` in place of `info`.
  const info = 'info' in source ? 'info' : 'log';
  if ([info, 'warn', 'error'].some((method) => typeof source[method] !== 'function')) {
    return native.refuseType('logger', 'an object with info or log, warn and error, such as console');
  }
  /** @type {(method: string) => Logger['info']} */
  const through = (method) => (message) => source[method](message);
  return { info: through(info), warn: through('warn'), error: through('error') };
}

/**
 * @param {Logger} logger
 * @param {import('./addon.js').Line} line
 */
function write(logger, [level, message]) {
  try {
    logger[METHODS[level]](message);
  } catch {
    // A broken logger must not change the reply.
    CONSOLE[METHODS[level]](message);
  }
}

/**
 * An error's frames and causes, escaped and on one line. A stack starts with the error's message,
 * which often quotes the event, so printed as it is it could forge a log line.
 * @param {unknown} error
 * @returns {string}
 */
function trace(error, causesLeft = 5) {
  try {
    if (!(error instanceof Error)) return '';
    const lines = `${error.stack}`.replace(error.message, '').split('\n');
    const frames = lines.map((line) => line.trim()).filter((line) => line.startsWith('at '));
    const own = `; ${escaped(frames.join(' < '))}`;
    if (isUnset(error.cause) || causesLeft === 0) return own;
    const cause = escaped(failure(error.cause).slice(0, 500));
    return `${own}; caused by ${cause}${trace(error.cause, causesLeft - 1)}`;
  } catch {
    // Anything can be thrown, and reading it may throw too.
    return '';
  }
}

/** @param {string} text */
function escaped(text) {
  return inspect(text, { breakLength: Infinity });
}

module.exports = { checkedLogger, trace, write };
