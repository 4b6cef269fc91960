'use strict';

// Reads the flat string in which an event leaves the addon. ../src/record.rs gives the layout.

const native = require('./native.js');

/** Where an event or a note keeps its record. It is enumerable, so deep equality compares it. */
const RECORD = Symbol('record');

const layout = native.recordLayout();

/** The number of each of the event's own slots, by name. */
const Slot = Object.fromEntries(layout.event.map((name, slot) => [name, slot]));

/** The note's fields, whose slots follow the event's. */
const NOTE_FIELDS = layout.note.map(([name, type], index) => {
  return { name, type, slot: layout.event.length + index };
});

const SLOT_BYTES = 8;
const NULL = -1;
const NOT_ASCII = /[\x80-\xff]/;

/**
 * The first (0) or second (1) 32 bits of a slot, signed.
 * @param {string} record
 * @param {number} slot
 * @param {0 | 1} which
 */
function half(record, slot, which) {
  const at = slot * SLOT_BYTES + which * 4;
  return (
    (record.charCodeAt(at) << 24) |
    (record.charCodeAt(at + 1) << 16) |
    (record.charCodeAt(at + 2) << 8) |
    record.charCodeAt(at + 3)
  );
}

/** @typedef {string} EventRecord */

/** @type {(record: EventRecord, slot: number) => boolean} */
const flag = (record, slot) => half(record, slot, 1) === 1;

/** @type {(record: EventRecord, slot: number) => number | null} */
const number = (record, slot) => {
  const high = half(record, slot, 0);
  return high === NULL ? null : high * 2 ** 32 + (half(record, slot, 1) >>> 0);
};

/** @type {(record: EventRecord, slot: number) => Date | null} */
const time = (record, slot) => {
  const milliseconds = number(record, slot);
  return milliseconds === null ? null : new Date(milliseconds);
};

/**
 * A slot's UTF-8 bytes, one to a character.
 * @type {(record: EventRecord, slot: number) => string | null}
 */
const span = (record, slot) => {
  const start = half(record, slot, 0);
  return start === NULL ? null : record.slice(start, half(record, slot, 1));
};

/** @type {(record: EventRecord, slot: number) => Buffer} */
const bytes = (record, slot) => Buffer.from(span(record, slot) ?? '', 'latin1');

/** @type {(record: EventRecord, slot: number) => string | null} */
const decoded = (record, slot) => {
  const raw = span(record, slot);
  if (raw === null || !NOT_ASCII.test(raw)) return raw;
  return Buffer.from(raw, 'latin1').toString();
};

/** @type {(record: EventRecord, slot: number) => string | null} */
const text = (record, slot) => {
  const slice = decoded(record, slot);
  // V8 keeps a slice's parent alive. This forces a copy, so that a kept id does not pin the body.
  return slice && ` ${slice}`.slice(1);
};

/**
 * A slot's JSON, parsed and frozen.
 * @type {(record: EventRecord, slot: number) => unknown}
 */
const json = (record, slot) => deepFreeze(JSON.parse(decoded(record, slot) ?? 'null'));

/**
 * The core has limited the depth.
 * @param {unknown} value
 */
function deepFreeze(value) {
  if (typeof value !== 'object' || value === null) return value;
  for (const member of Array.isArray(value) ? value : Object.values(value)) deepFreeze(member);
  return Object.freeze(value);
}

const read = { bytes, flag, json, number, text, time };

module.exports = { NOTE_FIELDS, RECORD, Slot, read };
