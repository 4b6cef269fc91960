// One implementation serves both module systems, so `instanceof` holds across them.

import fiscalhook from './index.js';

export const {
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
} = fiscalhook;

export default fiscalhook;
