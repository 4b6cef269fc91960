'use strict';

// A note's getters are built from the core's table of fields.

const { inspect } = require('node:util');

const { internalOnly } = require('./convert.js');
const { NOTE_FIELDS, RECORD, read } = require('./record.js');
const { plain, show } = require('./show.js');

const NAMES = NOTE_FIELDS.map(({ name }) => /** @type {keyof Note} */ (name));
const READERS = { Text: read.text, Money: read.text, Integer: read.number, Time: read.time };

class Note {
  /**
   * The lists that have been parsed, by slot.
   * @type {Record<number, unknown> | undefined}
   */
  #lists;

  /**
   * @param {symbol} token
   * @param {string} record Its event's.
   */
  constructor(token, record) {
    internalOnly(token, 'a note comes from event.note');
    this[RECORD] = record;
    Object.freeze(this);
  }

  static {
    for (const { name, type, slot } of NOTE_FIELDS) {
      /** @this {Note} */
      function get() {
        if (type !== 'List') return READERS[type](this[RECORD], slot);
        return ((this.#lists ??= {})[slot] ??= read.json(this[RECORD], slot));
      }
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    }
  }

  toJSON() {
    return plain(this, NAMES);
  }

  /** @type {import('./show.js').Inspect} */
  [inspect.custom](depth, options) {
    return show('Note', this, NAMES, depth, options);
  }
}

module.exports = { Note };
