'use strict';

const { internalOnly } = require('./convert.js');
const { INSPECT, addGetter, plain, show } = require('./fields.js');
const { NoteSlot: Slot } = require('./record.js');

/** @import { EventRecord } from './record.js' */

class Note {
  #record;
  /** @type {unknown} */
  #events;

  /** @type {Record<string, (this: Note) => unknown>} */
  static #getters = {
    authorizedAt() {
      return this.#record.time(Slot.authorizedAt);
    },
    events() {
      return (this.#events ??= this.#record.json(Slot.events));
    },
  };

  /**
   * The fields are written out, which is several times as fast as a loop over the core's table.
   * @param {symbol} token
   * @param {EventRecord} record Its event's.
   */
  constructor(token, record) {
    internalOnly(token, 'a note comes from event.note');
    this.#record = record;
    this.id = record.text(Slot.id);
    this.companyId = record.text(Slot.companyId);
    this.ref = record.text(Slot.ref);
    this.issuerCnpj = record.text(Slot.issuerCnpj);
    this.environment = record.text(Slot.environment);
    this.series = record.number(Slot.series);
    this.number = record.number(Slot.number);
    this.accessKey = record.text(Slot.accessKey);
    this.protocol = record.text(Slot.protocol);
    addGetter(this, 'authorizedAt', Note.#getters.authorizedAt);
    this.status = record.text(Slot.status);
    this.message = record.text(Slot.message);
    this.sefazCode = record.text(Slot.sefazCode);
    this.sefazMessage = record.text(Slot.sefazMessage);
    this.reason = record.text(Slot.reason);
    this.total = record.text(Slot.total);
    this.xmlUrl = record.text(Slot.xmlUrl);
    this.danfeUrl = record.text(Slot.danfeUrl);
    addGetter(this, 'events', Note.#getters.events);
    Object.freeze(this);
  }

  toJSON() {
    return plain(this);
  }

  /** @type {import('./fields.js').Inspect} */
  [INSPECT](depth, options) {
    return show('Note', this, [], depth, options);
  }
}

module.exports = { Note };
