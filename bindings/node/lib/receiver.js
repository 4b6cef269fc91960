'use strict';

// The core decides every outcome, and this calls the handlers.

const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');
const { types } = require('node:util');

const adapters = require('./adapters.js');
const convert = require('./convert.js');
const { Event } = require('./event.js');
const { nativeHeaders } = require('./headers.js');
const log = require('./log.js');
const native = require('./native.js');
const { INBOX_OPTIONS } = require('./stores.js');

/** @import { Job, Report } from './addon.js' */

const OPTIONS = ['store', 'environment', 'deferred', 'tolerance', 'maxBody', 'logger'].concat(
  INBOX_OPTIONS,
);
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'];

/** Signals are read when the event loop polls, which it is sure to do between two turns' ends. */
const hearSignals = () => nextTurn().then(nextTurn);

class Receiver {
  #engine;
  #headerNames;
  #lookup;
  #logger;
  /** @type {Function[]} */
  #handlers = [];

  /**
   * @param {unknown} provider
   * @param {unknown} secrets
   * @param {unknown} [options]
   */
  constructor(provider, secrets, options) {
    const given = convert.options(options, OPTIONS);
    this.#headerNames = native.headerNames(convert.name(provider));
    this.#lookup = typeof secrets === 'function' ? secrets : null;
    this.#logger = log.checkedLogger(given.logger);
    const settings = {
      provider,
      secrets: this.#lookup ? undefined : convert.secrets(secrets),
      store: convert.name(given.store),
      environment: convert.name(given.environment),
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
    this.#handlers.push(handler);
    return this;
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {unknown} [options]
   */
  async handle(body, headers, options) {
    const { account, now } = convert.options(options, ['account', 'now']);
    if (!convert.isUnset(account)) native.checkAccounts(this.#engine, true);
    return this.#receive(body, headers, () => account, convert.number(now));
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
    const goOn = () => !stopping && !signal.aborted;
    for (const name of STOP_SIGNALS) process.on(name, stop);
    try {
      while (goOn()) {
        const turn = await native.turn(this.#engine, untilIdle);
        if (turn === null) break;
        if ('handle' in turn) {
          await this.#workFrom(turn, goOn);
        } else {
          log.write(this.#logger, turn.logs);
          if (turn.milliseconds > 0) await sleep(turn.milliseconds);
        }
      }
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
        const report = native.sizeRefusal(this.#engine, bytes);
        return report && this.#reply(report);
      },
      receive: (body, headers, request) => this.#receive(body, headers, () => account?.(...request)),
    };
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {() => unknown} findAccount
   * @param {number} [now]
   */
  async #receive(body, headers, findAccount, now) {
    if (!convert.isRaw(body)) return this.#reply(native.parsedRefusal());
    let account, found;
    try {
      account = convert.optionalText('account', await findAccount());
      found = convert.secrets(account ? await this.#lookup?.(account) : null);
    } catch (error) {
      return this.#reply(native.lookupFailed(this.#engine, convert.failure(error)), error);
    }
    const signature = nativeHeaders(headers, this.#headerNames);
    const step = await native.begin(this.#engine, convert.body(body), signature, account, found, now);
    if (!('handle' in step)) return this.#reply(step);
    return (await this.#run(step)) ?? this.#reply(await native.finish(step.handle));
  }

  /**
   * @param {Job | undefined} job
   * @param {() => boolean} goOn
   */
  async #workFrom(job, goOn) {
    while (job && (await this.#run(job)) === null) {
      await hearSignals();
      const { logs, next } = await native.follow(this.#engine, job.handle, goOn());
      log.write(this.#logger, logs);
      job = next;
    }
  }

  /**
   * Calls the handlers. If one fails, this finishes the job and gives its reply.
   * @param {Job} job
   */
  async #run(job) {
    const event = new Event(convert.INTERNAL, job.record);
    try {
      for (const route of job.handlers) await this.#handlers[route].call(undefined, event);
    } catch (error) {
      return this.#reply(await native.finish(job.handle, convert.failure(error)), error);
    }
    return null;
  }

  /**
   * @param {Report} report
   * @param {unknown} [cause]
   */
  #reply({ status, outcome, headers, body, logs }, cause) {
    log.write(this.#logger, logs, cause);
    return { status, outcome, headers: Object.fromEntries(headers), body };
  }
}

module.exports = { Receiver };
