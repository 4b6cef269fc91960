/// <reference types="node" />

import type { Body, ClockOptions, RequestHeaders, Secret, VerifierOptions } from './arguments.js';
import type { Provider } from './event.js';
import type { Event } from './node-event.js';

export { ConfigError, FiscalhookError, StoreError, VerificationError } from './errors.js';
export { Note } from './event.js';
export type { Kind, Provider } from './event.js';
export { firstTime, firstTimePruneStatement, firstTimeSchema, firstTimeStatement, once } from './first-time.js';
export { AccessKey, Cnpj } from './fiscal.js';
export { Event } from './node-event.js';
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
  /** Makes a realistic signed delivery of a kind, such as `authorized`, or of one of the provider's own types. */
  function delivery(
    provider: Provider,
    type: string,
    secret: string,
    options?: DeliveryOptions,
  ): { body: Buffer<ArrayBuffer>; headers: Record<string, string> };
}
