'use strict';

// The public names. ../types/index.d.ts documents them.

const { ConfigError, FiscalhookError, StoreError, VerificationError } = require('./errors.js');
const { Event } = require('./event.js');
const { AccessKey, Cnpj } = require('./fiscal.js');
const { Note } = require('./note.js');
const { RetrySchedule, sign } = require('./sender.js');
const testing = require('./testing.js');
const { Verifier } = require('./verifier.js');

module.exports = {
  AccessKey,
  Cnpj,
  ConfigError,
  Event,
  FiscalhookError,
  Note,
  RetrySchedule,
  StoreError,
  VerificationError,
  Verifier,
  sign,
  testing,
};
