'use strict';

const { hash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

/** Stands in for your database, with one file for each order. */
class Orders {
  constructor(directory) {
    fs.mkdirSync(directory, { recursive: true });
    // A ref is text from outside, so it never becomes a path.
    this.fileOf = (ref) => path.join(directory, `${hash('sha256', ref)}.json`);
  }

  get(ref) {
    const file = this.fileOf(ref);
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : null;
  }

  /** In SQL: `UPDATE orders SET … WHERE ref = ? AND version < ?`. */
  update(order) {
    const known = this.get(order.ref);
    // The guard makes a repeat harmless, and keeps a stalled handler from undoing a later state.
    if (known && known.version >= order.version) return;
    const text = JSON.stringify({ ...order, accessKey: order.accessKey ?? known?.accessKey ?? null });
    const file = this.fileOf(order.ref);
    fs.writeFileSync(`${file}.new`, text, { flush: true });
    fs.renameSync(`${file}.new`, file);
  }
}

module.exports = { Orders };
