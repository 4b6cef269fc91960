'use strict';

// Reads the flat string in which an event leaves the addon. record.rs, in
// bindings/common/src/javascript, gives the layout.

const native = require('./native.js');
const { latin1Bytes, utf8Text } = require('./runtime.js');

const layout = native.recordLayout();

/** @type {(names: string[], first: number) => Record<string, number>} */
const numbered = (names, first) => Object.fromEntries(names.map((name, index) => [name, first + index]));

const NoteSlot = numbered(layout.note, 0);
const EventSlot = numbered(layout.event, layout.note.length);

const SLOT_BYTES = 8;
const NULL = -1;

/** V8 keeps a slice's parent alive, so an id that someone keeps must not be a slice of a large record. */
const MAX_SHARED_BYTES = 2048;

class EventRecord {
  #bytes;
  #texts;

  /** @param {string} bytes One to a character. */
  constructor(bytes) {
    this.#bytes = bytes;
    const needsCopy = bytes.length > MAX_SHARED_BYTES || !this.flag(EventSlot.textsAreAscii);
    this.#texts = needsCopy ? utf8Text(this.bytes(EventSlot.texts)) : (this.#span(bytes, EventSlot.texts) ?? '');
  }

  /** @param {number} slot */
  flag(slot) {
    return this.#half(slot, 1) === 1;
  }

  /** @param {number} slot */
  number(slot) {
    const high = this.#half(slot, 0);
    return high === NULL ? null : high * 2 ** 32 + (this.#half(slot, 1) >>> 0);
  }

  /** @param {number} slot */
  time(slot) {
    const milliseconds = this.number(slot);
    return milliseconds === null ? null : new Date(milliseconds);
  }

  /** @param {number} slot */
  text(slot) {
    return this.#span(this.#texts, slot);
  }

  /** @param {number} slot */
  bytes(slot) {
    return latin1Bytes(this.#span(this.#bytes, slot) ?? '');
  }

  /**
   * A slot's JSON, parsed and frozen.
   * @param {number} slot
   */
  json(slot) {
    const raw = this.#span(this.#bytes, slot) ?? 'null';
    return deepFreeze(JSON.parse(/[\x80-\xff]/.test(raw) ? utf8Text(this.bytes(slot)) : raw));
  }

  /**
   * @param {string} source
   * @param {number} slot
   */
  #span(source, slot) {
    const start = this.#half(slot, 0);
    return start === NULL ? null : source.slice(start, this.#half(slot, 1));
  }

  /**
   * The first (0) or second (1) 32 bits of a slot, signed.
   * @param {number} slot
   * @param {0 | 1} which
   */
  #half(slot, which) {
    const bytes = this.#bytes;
    const at = slot * SLOT_BYTES + which * 4;
    return (
      (bytes.charCodeAt(at) << 24) |
      (bytes.charCodeAt(at + 1) << 16) |
      (bytes.charCodeAt(at + 2) << 8) |
      bytes.charCodeAt(at + 3)
    );
  }
}

/**
 * The core has limited the depth.
 * @param {unknown} value
 */
function deepFreeze(value) {
  if (typeof value !== 'object' || value === null) return value;
  for (const member of Array.isArray(value) ? value : Object.values(value)) deepFreeze(member);
  return Object.freeze(value);
}

module.exports = { EventRecord, EventSlot, NoteSlot };
