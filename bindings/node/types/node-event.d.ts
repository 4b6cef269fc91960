import type { EventOf, Kind } from './event.js';

/**
 * An authentic, read-only event. Checking `kind` tells TypeScript whether there is a `note`.
 * A field that is absent or oddly shaped is null, and the value that came is still in `data`.
 */
export type Event<K extends Kind = Kind> = K extends Kind ? EventOf<K, Buffer> : never;

export const Event: (abstract new (token: never) => Event) & {
  /**
   * Rebuilds an event from a copy of one, `toJSON`'s values, or another language's. **No signature is checked**,
   * so they must come from a place that only your own program can write to.
   */
  fromTrusted(values: object): Event;
};
