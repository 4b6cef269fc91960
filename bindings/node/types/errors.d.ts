type VerificationCode =
  | 'body_too_large'
  | 'missing_signature'
  | 'malformed_signature'
  | 'signature_mismatch'
  | 'timestamp_too_old'
  | 'timestamp_too_new'
  | 'invalid_payload'
  | 'unknown_account';
type ConfigCode = 'invalid_config' | 'body_not_raw';
type StoreCode = 'store_unavailable' | 'lease_lost';

/** The base of every error. No message holds a secret or the expected signature. */
export class FiscalhookError extends Error {
  protected constructor();
  /** What went wrong, for programs to match on. */
  readonly code:
    VerificationCode | ConfigCode | StoreCode | 'invalid_identifier' | 'internal_error';
  /** The status with which a receiver should answer. */
  readonly httpStatus: number;
}

/** The request is not a delivery that should be accepted. */
export class VerificationError extends FiscalhookError {
  readonly code: VerificationCode;
}

/** The calling program or its configuration is wrong. */
export class ConfigError extends FiscalhookError {
  readonly code: ConfigCode;
}

/** The store could not do its part. Trying again later may work. */
export class StoreError extends FiscalhookError {
  readonly code: StoreCode;
}

// Keeps the helper types above private.
export {};
