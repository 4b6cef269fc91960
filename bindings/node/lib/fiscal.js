'use strict';

const { INTERNAL, internalOnly } = require('./convert.js');
const native = require('./native.js');

/** A checked identifier, whose properties are the parts that the core split it into. */
class Identifier {
  /**
   * @param {symbol} token
   * @param {{ value: string }} parts
   */
  constructor(token, parts) {
    internalOnly(token, `call ${new.target.name}.parse(text)`);
    this.value = parts.value;
    Object.freeze(Object.assign(this, parts));
  }

  toString() {
    return this.value;
  }

  toJSON() {
    return this.value;
  }
}

class Cnpj extends Identifier {
  /** @param {unknown} text */
  static parse(text) {
    return new Cnpj(INTERNAL, JSON.parse(native.parseCnpj(typed(text))));
  }
}

class AccessKey extends Identifier {
  /** @param {unknown} text */
  static parse(text) {
    return new AccessKey(INTERNAL, JSON.parse(native.parseAccessKey(typed(text))));
  }
}

/** @param {unknown} text */
function typed(text) {
  return typeof text === 'string' ? text : native.refuseIdentifier();
}

module.exports = { AccessKey, Cnpj };
