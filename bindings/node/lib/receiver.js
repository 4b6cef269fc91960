'use strict';

// A receiver keeps the user's functions, and the core decides when they are called.

const { types } = require('node:util');

const adapters = require('./adapters.js');
const convert = require('./convert.js');
const { nativeHeaders } = require('./headers.js');
const { drive } = require('./host.js');
const log = require('./log.js');
const native = require('./native.js');
const { INBOX_OPTIONS } = require('./stores.js');

/** @import { Reply } from './adapters.js' */

const OPTIONS = ['store', 'environment', 'deferred', 'tolerance', 'maxBody', 'logger'].concat(
  ['header', 'oncePerState'],
  INBOX_OPTIONS,
);
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'];

class Receiver {
  #engine;
  #headerNames;
  /** @type {import('./host.js').Host} */
  #host;

  /**
   * @param {unknown} provider
   * @param {unknown} secrets
   * @param {unknown} [options]
   */
  constructor(provider, secrets, options) {
    const given = convert.options(options, OPTIONS);
    const header = convert.optionalText('header', given.header);
    this.#headerNames = native.headerNames(convert.name(provider), header);
    const findSecrets = typeof secrets === 'function' ? secrets : null;
    const findEnvironment = typeof given.environment === 'function' ? given.environment : null;
    const logger = log.checkedLogger(given.logger);
    this.#host = { logger, handlers: [], findSecrets, findEnvironment };
    const settings = {
      provider,
      secrets: findSecrets ? undefined : convert.secrets(secrets),
      store: convert.name(given.store),
      environment: findEnvironment ? undefined : convert.name(given.environment),
      header,
      oncePerState: convert.isUnset(given.oncePerState)
        ? undefined
        : convert.flag('oncePerState', given.oncePerState),
      deferred: convert.flag('deferred', given.deferred),
      tolerance: convert.number(given.tolerance),
      maxBody: convert.number(given.maxBody),
    };
    this.#engine = native.createEngine(settings, convert.storeOptions(given));
  }

  /**
   * @param {unknown} name
   * @param {unknown} handler
   * @param {unknown} [options]
   */
  on(name, handler, options) {
    // Calling a generator function runs none of it, yet the event would be marked done.
    if (typeof handler !== 'function' || types.isGeneratorFunction(handler)) {
      return native.refuseType('a handler', 'a function of the event, with no yield');
    }
    const { includeStale } = convert.options(options, ['includeStale']);
    native.on(this.#engine, convert.name(name), convert.flag('includeStale', includeStale));
    this.#host.handlers.push(handler);
    return this;
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {unknown} [options]
   */
  async handle(body, headers, options) {
    const { account, now } = convert.options(options, ['account', 'now']);
    const findAccount = convert.isUnset(account) ? undefined : () => account;
    return this.#receive(body, headers, findAccount, convert.number(now));
  }

  /** @param {unknown} [options] */
  express(options) {
    return adapters.express(this.#route(options));
  }

  /**
   * @param {unknown} path
   * @param {unknown} [options]
   */
  fastify(path, options) {
    if (typeof path !== 'string') return native.refuseType('path', 'text, such as /hooks/nfe');
    return adapters.fastify(this.#route(options), path);
  }

  /** @param {unknown} [options] */
  fetch(options) {
    return adapters.fetch(this.#route(options));
  }

  /** @param {unknown} [options] */
  async work(options) {
    const given = convert.options(options, ['untilIdle', 'signal']);
    const untilIdle = convert.flag('untilIdle', given.untilIdle);
    const signal = given.signal ?? new AbortController().signal;
    if (!(signal instanceof AbortSignal)) return native.refuseType('signal', 'an AbortSignal');

    let stopping = false;
    const stop = () => (stopping = true);
    const shouldStop = () => stopping || signal.aborted;
    for (const name of STOP_SIGNALS) process.on(name, stop);
    try {
      await drive(native.createWorker(this.#engine, untilIdle), { ...this.#host, shouldStop });
    } finally {
      for (const name of STOP_SIGNALS) process.off(name, stop);
    }
  }

  /**
   * Refuses a wrong setup when the route is made, rather than at the first delivery.
   * @param {unknown} options
   * @returns {import('./adapters.js').Route}
   */
  #route(options) {
    const { account } = convert.options(options, ['account']);
    if (!convert.isUnset(account) && typeof account !== 'function') {
      return native.refuseType('account', 'a function of the request');
    }
    native.checkAccounts(this.#engine, !convert.isUnset(account));
    return {
      sizeRefusal: (bytes) => {
        const task = native.sizeRefusal(this.#engine, bytes);
        return task && this.#answer(task);
      },
      receive: (body, headers, request) =>
        this.#receive(body, headers, account ? () => account(...request) : undefined),
    };
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {() => unknown} [findAccount]
   * @param {number} [now]
   */
  async #receive(body, headers, findAccount, now) {
    if (!convert.isRaw(body)) return this.#answer(native.parsedRefusal(this.#engine));
    const signature = nativeHeaders(headers, this.#headerNames);
    const task = native.createDelivery(this.#engine, convert.body(body), signature, !!findAccount, now);
    return this.#answer(task, findAccount);
  }

  /**
   * @param {import('./addon.js').TaskHandle} task
   * @param {() => unknown} [findAccount]
   */
  #answer(task, findAccount) {
    return /** @type {Promise<Reply>} */ (drive(task, { ...this.#host, findAccount }));
  }
}

module.exports = { Receiver };
