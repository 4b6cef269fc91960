'use strict';

const FIELD = { enumerable: true, writable: true, configurable: true };

class FiscalhookError extends Error {
  /**
   * @param {string} message
   * @param {string} code
   * @param {number} httpStatus
   */
  constructor(message, code, httpStatus) {
    super(message);
    // Spreading and JSON see only the fields that are own and enumerable.
    Object.defineProperties(this, { name: { ...FIELD, value: this.name }, message: FIELD });
    this.code = code;
    this.httpStatus = httpStatus;
  }
}

class VerificationError extends FiscalhookError {}
class ConfigError extends FiscalhookError {}
class StoreError extends FiscalhookError {}

const errors = { FiscalhookError, VerificationError, ConfigError, StoreError };

// On the prototype, as the built-in errors have it, so that a stack trace starts with it.
for (const [name, { prototype }] of Object.entries(errors)) {
  Object.defineProperty(prototype, 'name', { value: name, writable: true, configurable: true });
}

module.exports = errors;
