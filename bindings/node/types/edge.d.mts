import type { Body, ClockOptions, RequestHeaders, Secret, VerifierOptions } from './arguments.js';
import type { EventOf, Kind, Provider } from './event.js';

export { ConfigError, FiscalhookError, VerificationError } from './errors.js';
export type { Kind, Note, Provider } from './event.js';
export { AccessKey, Cnpj } from './fiscal.js';

/** An authentic, read-only event. Checking `kind` tells TypeScript whether there is a `note`. */
export type Event<K extends Kind = Kind> = K extends Kind ? EventOf<K, Uint8Array<ArrayBuffer>> : never;

export const Event: (abstract new (token: never) => Event) & {
  /** Rebuilds an event from `toJSON`'s values. **No signature is checked**, so only your program may write them. */
  fromTrusted(values: object): Event;
};

/** Checks one provider's deliveries. It has no store, so it neither deduplicates nor orders them. */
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
