'use strict';

const convert = require('./convert.js');
const { Event, listedEvent, nativeEvent } = require('./event.js');
const native = require('./native.js');

const DEDUP_OPTIONS = ['namespace', 'lease', 'retention'];
const INBOX_OPTIONS = [...DEDUP_OPTIONS, 'maxAttempts'];
const FILTERS = ['state', 'type', 'ref', 'id', 'account', 'after', 'limit'];

/** @param {unknown} options */
const accountIn = (options) =>
  convert.optionalText('account', convert.options(options, ['account']).account);

class Claim {
  #handle;

  /**
   * @param {symbol} token
   * @param {import('./addon.js').NativeClaim} parts
   */
  constructor(token, parts) {
    convert.internalOnly(token, 'a claim comes from dedup.claim or inbox.next');
    this.#handle = parts.handle;
    this.status = parts.status;
    this.event = new Event(convert.INTERNAL, parts.record);
    this.attempts = parts.attempts;
    Object.freeze(this);
  }

  async complete() {
    await native.complete(this.#handle);
  }

  async release() {
    await native.release(this.#handle);
  }

  async renew() {
    await native.renew(this.#handle);
  }

  /** @param {unknown} error */
  async fail(error) {
    await native.fail(this.#handle, convert.failure(error));
  }
}

class Dedup {
  #handle;

  /**
   * @param {unknown} store
   * @param {unknown} [options]
   */
  constructor(store, options) {
    const settings = convert.storeOptions(convert.options(options, DEDUP_OPTIONS));
    this.#handle = native.createDedup(convert.name(store), settings);
  }

  /**
   * @param {unknown} event
   * @param {unknown} [options]
   */
  async claim(event, options) {
    const parts = await native.claim(this.#handle, nativeEvent(event), accountIn(options));
    return new Claim(convert.INTERNAL, parts);
  }
}

class Inbox {
  #handle;

  /**
   * @param {unknown} store
   * @param {unknown} [options]
   */
  constructor(store, options) {
    const settings = convert.storeOptions(convert.options(options, INBOX_OPTIONS));
    this.#handle = native.createInbox(convert.name(store), settings);
  }

  /**
   * @param {unknown} event
   * @param {unknown} [options]
   */
  async put(event, options) {
    return native.put(this.#handle, nativeEvent(event), accountIn(options));
  }

  async next() {
    const parts = await native.next(this.#handle);
    return parts && new Claim(convert.INTERNAL, parts);
  }

  /** @param {unknown} [filter] */
  async list(filter) {
    const { state, type, ref, id, account, after, limit } = convert.options(filter, FILTERS);
    const entries = await native.list(this.#handle, {
      state: convert.optionalText('state', state),
      type: convert.optionalText('type', type),
      ref: convert.optionalText('ref', ref),
      id: convert.optionalText('id', id),
      account: convert.optionalText('account', account),
      after: convert.number(after),
      limit: convert.number(limit),
    });
    return entries.map(({ record, stored, ...entry }) => ({
      event: listedEvent(record, stored),
      ...entry,
      receivedAt: new Date(entry.receivedAt),
      dueAt: entry.dueAt === null ? null : new Date(entry.dueAt),
    }));
  }

  /**
   * @param {unknown} ref
   * @param {unknown} [options]
   */
  async history(ref, options) {
    const entries = await native.history(this.#handle, convert.text('ref', ref), accountIn(options));
    return entries.map((entry) => ({ ...entry, at: new Date(entry.at) }));
  }

  /**
   * @param {unknown} ref
   * @param {unknown} [options]
   */
  async erase(ref, options) {
    return native.erase(this.#handle, convert.text('ref', ref), accountIn(options));
  }

  /** @param {unknown} account */
  async eraseAccount(account) {
    return native.eraseAccount(this.#handle, convert.text('account', account));
  }

  async counts() {
    return native.counts(this.#handle);
  }

  /** @param {unknown} event */
  async replay(event) {
    return native.replay(this.#handle, nativeEvent(event));
  }

  /** @param {unknown} event */
  async remove(event) {
    return native.remove(this.#handle, nativeEvent(event));
  }
}

module.exports = { Claim, Dedup, INBOX_OPTIONS, Inbox };
