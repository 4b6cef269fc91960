// What ../src exports. None of it is public.

/** What the addon throws. */
export interface Failure {
  class: 'FiscalhookError' | 'VerificationError' | 'ConfigError' | 'StoreError';
  code: string;
  httpStatus: number;
  message: string;
}

/** The core's verifier, which JavaScript cannot look into. */
export type VerifierHandle = { readonly opaque: unique symbol };

/** The signature header's value, or every header as a pair. A value that is not text is null. */
export type NativeHeaders = string | [name: string, value: string | null][];

export interface Addon {
  createVerifier(
    provider: string,
    secrets: string[],
    tolerance?: number,
    maxBody?: number,
  ): VerifierHandle;
  signatureHeader(provider: string): string;
  /** Returns an event's record. */
  verify(verifier: VerifierHandle, body: Uint8Array, headers: NativeHeaders, now?: number): string;
  verifySignature(
    verifier: VerifierHandle,
    body: Uint8Array,
    headers: NativeHeaders,
    now?: number,
  ): void;
  /** Returns an event's record. */
  fromTrusted(json: string): string;
  describe(json: string): string;

  parseCnpj(text: string): { value: string };
  parseAccessKey(text: string): { value: string };

  sign(secret: string, body: Uint8Array, now?: number): string;
  maxAttempts(provider: string): number;
  delayAfter(provider: string, attempt: number): number | null;
  delivery(
    provider: string,
    type: string,
    secret: string,
    options: { data?: string; id?: string; createdAt?: number | string; now?: number },
  ): { body: string; headers: [name: string, value: string][] };

  refuseBody(): never;
  refuseHeaders(): never;
  refuseSecret(): never;
  refuseIdentifier(): never;
  refuseData(): never;
  refuseType(name: string, expected: string): never;
  refuseConfig(message: string): never;
}
