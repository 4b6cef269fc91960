/** The bytes as they arrived. A string is taken as UTF-8. */
export type Body = ArrayBufferView | ArrayBuffer | string;

export type Secret = string | null | undefined;

export type HeaderValue = string | Uint8Array | readonly string[] | null | undefined;

/** A request's headers in any letter case, or the signature header's value alone. */
export type RequestHeaders =
  | HeaderValue
  | { readonly [name: string]: HeaderValue | number }
  | Iterable<readonly [string, HeaderValue]>
  | Iterable<readonly string[]>;

export interface ClockOptions {
  /** The current time in Unix seconds. The default comes from `Date.now()`. */
  now?: number | undefined;
}

export interface VerifierOptions {
  /** How many seconds the signing time may be from now, on either side. The default is 300. */
  tolerance?: number | undefined;
  /** The largest body to accept, in bytes. The default is 4 MiB. */
  maxBody?: number | undefined;
  /** Names the header of a provider that sends a token. PlugNotas needs it. */
  header?: string | undefined;
}
