'use strict';

const { inspect } = require('node:util');

const { internalOnly } = require('./convert.js');
const { RECORD, Slot, read } = require('./record.js');
const { plain, show } = require('./show.js');

const FIELDS = /** @type {const} */ ([
  'id',
  'companyId',
  'ref',
  'issuerCnpj',
  'environment',
  'series',
  'number',
  'accessKey',
  'protocol',
  'authorizedAt',
  'status',
  'message',
  'sefazCode',
  'sefazMessage',
  'total',
  'xmlUrl',
  'danfeUrl',
  'events',
]);

class Note {
  /** @type {unknown} */
  #events;

  /**
   * @param {symbol} token
   * @param {string} record Its event's.
   */
  constructor(token, record) {
    internalOnly(token, 'a note comes from event.note');
    this[RECORD] = record;
    Object.freeze(this);
  }

  get id() {
    return read.text(this[RECORD], Slot.noteId);
  }

  get companyId() {
    return read.text(this[RECORD], Slot.companyId);
  }

  get ref() {
    return read.text(this[RECORD], Slot.noteRef);
  }

  get issuerCnpj() {
    return read.text(this[RECORD], Slot.noteIssuerCnpj);
  }

  get environment() {
    return read.text(this[RECORD], Slot.environment);
  }

  get series() {
    return read.number(this[RECORD], Slot.series);
  }

  get number() {
    return read.number(this[RECORD], Slot.number);
  }

  get accessKey() {
    return read.text(this[RECORD], Slot.accessKey);
  }

  get protocol() {
    return read.text(this[RECORD], Slot.protocol);
  }

  get authorizedAt() {
    return read.time(this[RECORD], Slot.authorizedAt);
  }

  get status() {
    return read.text(this[RECORD], Slot.status);
  }

  get message() {
    return read.text(this[RECORD], Slot.message);
  }

  get sefazCode() {
    return read.text(this[RECORD], Slot.sefazCode);
  }

  get sefazMessage() {
    return read.text(this[RECORD], Slot.sefazMessage);
  }

  get total() {
    return read.text(this[RECORD], Slot.total);
  }

  get xmlUrl() {
    return read.text(this[RECORD], Slot.xmlUrl);
  }

  get danfeUrl() {
    return read.text(this[RECORD], Slot.danfeUrl);
  }

  get events() {
    return (this.#events ??= read.json(this[RECORD], Slot.events));
  }

  toJSON() {
    return plain(this, FIELDS);
  }

  /** @type {import('./show.js').Inspect} */
  [inspect.custom](depth, options) {
    return show('Note', this, FIELDS, depth, options);
  }
}

module.exports = { Note };
