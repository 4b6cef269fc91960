'use strict';

// The public names. ../types/index.d.ts documents them.

const { ConfigError, FiscalhookError, StoreError, VerificationError } = require('./errors.js');
const { Event } = require('./event.js');
const { firstTime, firstTimePruneStatement, firstTimeSchema, firstTimeStatement, once } = require('./first-time.js');
const { AccessKey, Cnpj } = require('./fiscal.js');
const { Note } = require('./note.js');
const { Receiver, work } = require('./receiver.js');
const { RetryLater } = require('./retry-later.js');
const { RetrySchedule, sign } = require('./sender.js');
const { Claim, Dedup, Inbox } = require('./stores.js');
const testing = require('./testing.js');
const { Verifier } = require('./verifier.js');

module.exports = {
  AccessKey,
  Claim,
  Cnpj,
  ConfigError,
  Dedup,
  Event,
  FiscalhookError,
  Inbox,
  Note,
  Receiver,
  RetryLater,
  RetrySchedule,
  StoreError,
  VerificationError,
  Verifier,
  firstTime,
  firstTimePruneStatement,
  firstTimeSchema,
  firstTimeStatement,
  once,
  sign,
  testing,
  work,
};
