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
const { runWorker } = require('./worker.js');

/** @import { Reply } from './adapters.js' */

const OPTIONS = ['store', 'environment', 'deferred', 'tolerance', 'maxBody', 'logger'].concat(
  ['header', 'oncePerState'],
  INBOX_OPTIONS,
);

/** @type {(receiver: unknown) => import('./host.js').Host} */
let hostOf;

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
    this.#host = { engine: this.#engine, logger, handlers: [], observers: [], findSecrets, findEnvironment };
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

  /** @param {unknown} observer */
  observe(observer) {
    if (typeof observer !== 'function') return native.refuseType('an observer', 'a function');
    this.#host.observers.push(observer);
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
    return this.#receive(body, headers, findAccount, now);
  }

  /**
   * @param {unknown} note
   * @param {unknown} [options]
   */
  async reconcile(note, options) {
    const { kind, account } = convert.options(options, ['kind', 'account']);
    const task = native.createQuery(
      this.#engine,
      convert.isRaw(note) ? convert.body(note) : undefined,
      convert.optionalText('kind', kind),
      convert.optionalText('account', account),
      convert.now(undefined),
    );
    return this.#answer(task);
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
  work(options) {
    return runWorker([this.#host], options);
  }

  /** @param {unknown} seconds */
  advanceClock(seconds) {
    native.advanceClock(this.#engine, convert.number(seconds) ?? NaN);
  }

  static {
    hostOf = (receiver) => (receiver instanceof Receiver ? receiver.#host : native.refuseReceivers());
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
   * @param {unknown} [now]
   */
  async #receive(body, headers, findAccount, now) {
    if (!convert.isRaw(body)) return this.#answer(native.parsedRefusal(this.#engine));
    const signature = convert.unlessRefused(() => nativeHeaders(headers, this.#headerNames));
    if (signature === undefined) return this.#answer(native.headersRefusal(this.#engine));
    const task = native.createDelivery(this.#engine, convert.body(body), signature, !!findAccount, convert.now(now));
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

/**
 * @param {unknown} receivers
 * @param {unknown} [options]
 */
async function work(receivers, options) {
  const listed = convert.isCollection(receivers) ? receivers : native.refuseReceivers();
  return runWorker(Array.from(listed, hostOf), options);
}

module.exports = { Receiver, work };
