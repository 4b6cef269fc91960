// One implementation serves both module systems, so `instanceof` holds across them.

import fiscalhook from './index.js';

export const {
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
} = fiscalhook;

export default fiscalhook;
