/// <reference types="node" />

import type { Body, ClockOptions, RequestHeaders, Secret, VerifierOptions } from './arguments.js';
import type { Provider, Event } from './event.js';

export { Event, Note } from './event.js';
export type { Kind, Provider } from './event.js';
export { firstTime, firstTimePruneStatement, firstTimeSchema, firstTimeStatement, once } from './first-time.js';
export { AccessKey, Cnpj } from './fiscal.js';
export { Receiver, RetryLater, work } from './receiver.js';
export type { Observation, ReceiverOptions, Reply, Summary } from './receiver.js';
export { Claim, Dedup, Inbox } from './stores.js';
export type { Entry, HistoryEntry } from './stores.js';

/** Checks one provider's deliveries against an endpoint's secrets. */
export class Verifier {
  /**
   * Takes one secret, or several during a rotation. Unset and blank ones are dropped.
   * @throws {ConfigError} if none is left.
   */
  constructor(provider: Provider, secrets: Secret | Iterable<Secret>, options?: VerifierOptions);
  /**
   * Verifies a delivery and reads its event.
   * @throws {VerificationError} if the delivery must be refused.
   * @throws {ConfigError} if the body was parsed first.
   */
  verify(body: Body, headers: RequestHeaders, options?: ClockOptions): Event;
  /** Runs the checks of `verify` without reading the body as JSON. */
  verifySignature(body: Body, headers: RequestHeaders, options?: ClockOptions): void;
}

/** Returns the signature header's value, `t=…,v1=…`. */
export function sign(secret: string, body: Body, options?: ClockOptions): string;

/** A provider's fixed waits between attempts. */
export class RetrySchedule {
  constructor(provider: Provider);
  /** How many attempts a delivery gets, the first included. */
  readonly maxAttempts: number;
  /** Seconds to wait after an attempt fails, or null once they are spent. The first is 1. */
  delayAfter(attempt: number): number | null;
}

interface DeliveryOptions extends ClockOptions {
  /** Laid over the sample's data, under the provider's own field names. */
  data?: object | undefined;
  /** The event's id. Use the same one twice to make a duplicate. */
  id?: string | undefined;
  /** A date, Unix seconds or RFC 3339 text. The default is the time of signing. */
  createdAt?: Date | number | string | undefined;
  /** Names the header of a provider that sends a token. */
  header?: string | undefined;
}

export namespace testing {
  /** Makes a realistic signed delivery of an event type, such as `nfe.autorizada`. */
  function delivery(
    provider: Provider,
    type: string,
    secret: string,
    options?: DeliveryOptions,
  ): { body: Buffer<ArrayBuffer>; headers: Record<string, string> };
}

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
