'use strict';

const { INTERNAL, internalOnly, json } = require('./convert.js');
const { INSPECT, addGetter, plain, show } = require('./fields.js');
const native = require('./native.js');
const { Note } = require('./note.js');
const { EventRecord, EventSlot: Slot } = require('./record.js');
const { isUint8Array, utf8Text } = require('./runtime.js');

// These two repeat the rest at length, and may hold customers' details.
const NOT_SHOWN = ['data', 'body'];

/** @type {WeakMap<Event, unknown>} */
const storedIdentities = new WeakMap();

/** Every field is an own, enumerable property, so whatever copies or logs an object sees it. */
class Event {
  #record;
  /** @type {unknown} */
  #data;

  /**
   * `data` is parsed on first use. A date or a buffer can be changed, so each read gives a new one.
   * @type {Record<string, (this: Event) => unknown>}
   */
  static #getters = {
    createdAt() {
      return this.#record.time(Slot.createdAt);
    },
    signedAt() {
      return this.#record.time(Slot.signedAt);
    },
    data() {
      return (this.#data ??= this.#record.json(Slot.data));
    },
    body() {
      return this.#record.bytes(Slot.body);
    },
  };

  /**
   * @param {symbol} token
   * @param {string} bytes
   */
  constructor(token, bytes) {
    internalOnly(token, 'an event comes from verifier.verify or Event.fromTrusted');
    const record = (this.#record = new EventRecord(bytes));
    this.provider = record.text(Slot.provider);
    this.id = record.text(Slot.id);
    this.type = record.text(Slot.type);
    this.kind = record.text(Slot.kind);
    this.document = record.text(Slot.document);
    addGetter(this, 'createdAt', Event.#getters.createdAt);
    addGetter(this, 'signedAt', Event.#getters.signedAt);
    this.issuerCnpj = record.text(Slot.issuerCnpj);
    this.ref = record.text(Slot.ref);
    this.relatedEventId = record.text(Slot.relatedEventId);
    this.note = record.flag(Slot.hasNote) ? new Note(INTERNAL, record) : null;
    addGetter(this, 'data', Event.#getters.data);
    addGetter(this, 'body', Event.#getters.body);
    this.version = record.number(Slot.version);
    this.stale = record.flag(Slot.stale);
    this.account = record.text(Slot.account);
    this.attempt = record.number(Slot.attempt);
    this.origin = record.text(Slot.origin);
    Object.freeze(this);
  }

  /** @param {unknown} values */
  static fromTrusted(values) {
    if (typeof values !== 'object' || values === null || values instanceof Event) {
      return native.refuseType('values', 'a copy of an event, or what event.toJSON() returns');
    }
    // The core reads `data` and `note` from the body again, and here they could nest past its limit.
    const text = json({ ...values, data: undefined, note: undefined, body: bodyText(Object(values).body) });
    return new Event(INTERNAL, native.fromTrusted(text ?? ''));
  }

  toJSON() {
    return plain(this);
  }

  toString() {
    return native.describe(trustedJson(this));
  }

  /** @type {import('./fields.js').Inspect} */
  [INSPECT](depth, options) {
    return show('Event', this, NOT_SHOWN, depth, options);
  }
}

/**
 * A copy of an event has its body as bytes, and the JSON of such a copy has a Buffer's own form.
 * @param {unknown} body
 */
function bodyText(body) {
  const { type, data } = Object(body);
  if (type === 'Buffer' && Array.isArray(data)) return utf8Text(new Uint8Array(data));
  return isUint8Array(body) ? utf8Text(body) : body;
}

/**
 * An event in the form in which the addon takes one back.
 * @param {Event} event
 */
function trustedJson(event) {
  const { provider, body, signedAt, stale, account, attempt, origin, kind, type, version } = Object(event);
  const values = { provider, signedAt, stale, account, attempt, origin, kind, type, version };
  return JSON.stringify({ ...values, body: utf8Text(body), stored: storedIdentities.get(event) });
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
