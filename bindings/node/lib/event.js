'use strict';

const { inspect } = require('node:util');

const { INTERNAL, internalOnly, json } = require('./convert.js');
const native = require('./native.js');
const { Note } = require('./note.js');
const { RECORD, Slot, read } = require('./record.js');
const { plain, show } = require('./show.js');

const FIELDS = /** @type {const} */ ([
  'provider',
  'id',
  'type',
  'kind',
  'document',
  'createdAt',
  'signedAt',
  'issuerCnpj',
  'ref',
  'relatedEventId',
  'note',
  'data',
  'body',
  'version',
  'stale',
  'account',
  'attempt',
]);

// These two repeat the rest at length, and may hold customers' details.
const SHOWN = FIELDS.filter((name) => name !== 'data' && name !== 'body');

/** @type {WeakMap<Event, unknown>} */
const storedIdentities = new WeakMap();

/** Holds one string and no native memory. */
class Event {
  /** @type {Note | undefined} */
  #note;
  /** @type {unknown} */
  #data;

  /**
   * @param {symbol} token
   * @param {string} record
   */
  constructor(token, record) {
    internalOnly(token, 'an event comes from verifier.verify or Event.fromTrusted');
    this[RECORD] = record;
    Object.freeze(this);
  }

  /** @param {unknown} values */
  static fromTrusted(values) {
    if (typeof values !== 'object' || values === null || values instanceof Event) {
      return native.refuseType('values', 'the plain object that event.toJSON() returns');
    }
    // The core reads these two from the body again, and here they could nest past its limit.
    const text = json({ ...values, data: undefined, note: undefined });
    return new Event(INTERNAL, native.fromTrusted(text ?? ''));
  }

  get provider() {
    return read.text(this[RECORD], Slot.provider);
  }

  get id() {
    return read.text(this[RECORD], Slot.id);
  }

  get type() {
    return read.text(this[RECORD], Slot.type);
  }

  get kind() {
    return read.text(this[RECORD], Slot.kind);
  }

  get document() {
    return read.text(this[RECORD], Slot.document);
  }

  get createdAt() {
    return read.time(this[RECORD], Slot.createdAt);
  }

  get signedAt() {
    return read.time(this[RECORD], Slot.signedAt);
  }

  get issuerCnpj() {
    return read.text(this[RECORD], Slot.issuerCnpj);
  }

  get ref() {
    return read.text(this[RECORD], Slot.ref);
  }

  get relatedEventId() {
    return read.text(this[RECORD], Slot.relatedEventId);
  }

  get note() {
    if (!read.flag(this[RECORD], Slot.hasNote)) return null;
    return (this.#note ??= new Note(INTERNAL, this[RECORD]));
  }

  get data() {
    return (this.#data ??= read.json(this[RECORD], Slot.data));
  }

  get body() {
    return read.bytes(this[RECORD], Slot.body);
  }

  get version() {
    return read.number(this[RECORD], Slot.version);
  }

  get stale() {
    return read.flag(this[RECORD], Slot.stale);
  }

  get account() {
    return read.text(this[RECORD], Slot.account);
  }

  get attempt() {
    return read.number(this[RECORD], Slot.attempt);
  }

  toJSON() {
    return plain(this, FIELDS);
  }

  toString() {
    return native.describe(trustedJson(this));
  }

  /** @type {import('./show.js').Inspect} */
  [inspect.custom](depth, options) {
    return show('Event', this, SHOWN, depth, options);
  }
}

/**
 * An event in the form in which the addon takes one back.
 * @param {Event} event
 */
function trustedJson(event) {
  const { provider, body, signedAt, stale, account, attempt } = event;
  const stored = storedIdentities.get(event);
  return JSON.stringify({ provider, body: body.toString(), signedAt, stale, account, attempt, stored });
}

/**
 * An event of `inbox.list`, which names its row even if its body is damaged.
 * @param {string} record
 * @param {string} storedIdentity
 */
function listedEvent(record, storedIdentity) {
  const event = new Event(INTERNAL, record);
  storedIdentities.set(event, JSON.parse(storedIdentity));
  return event;
}

/**
 * A caller's event, for the addon.
 * @param {unknown} event
 */
function nativeEvent(event) {
  return event instanceof Event
    ? trustedJson(event)
    : native.refuseType('event', 'an Event, from verify or Event.fromTrusted');
}

module.exports = { Event, listedEvent, nativeEvent };
