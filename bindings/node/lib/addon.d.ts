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

export type DedupHandle = { readonly dedup: unique symbol };
export type InboxHandle = { readonly inbox: unique symbol };
export type ClaimHandle = { readonly claim: unique symbol };
export type EngineHandle = { readonly engine: unique symbol };
export type TaskHandle = { readonly task: unique symbol };
export type WorkerHandle = { readonly worker: unique symbol };
type SecondSignalHandle = { readonly secondSignal: unique symbol };

interface StoreOptions {
  namespace?: string;
  lease?: number;
  retention?: number;
  maxAttempts?: number;
}

export interface NativeClaim {
  handle: ClaimHandle;
  status: string;
  record: string;
  attempts: number;
}

interface NativeEntry {
  stored: string;
  record: string;
  state: string;
  attempts: number;
  lastError: string | null;
  receivedAt: number;
  dueAt: number | null;
  position: number;
}

export type Line = [level: 'info' | 'warning' | 'error', message: string];

interface NativeReply {
  status: number;
  outcome: string;
  headers: [name: string, value: string][];
  body: string;
}

export interface NativeReport {
  line?: Line;
  seen?: {
    outcome: string;
    provider: string;
    account?: string;
    record?: string;
    attempt?: number;
    seconds: number;
    thrown?: number;
    failure?: Failure;
    dead: boolean;
  };
}

/** A step that runs the user's code. */
export type UserStep =
  | { name: 'account' }
  | { name: 'secrets'; account: string }
  | { name: 'environment'; account: string }
  | { name: 'handlers'; record: string; routes: number[] };

type Step =
  | UserStep
  | { name: 'store' }
  | { name: 'sleep'; milliseconds: number }
  | { name: 'report'; report: NativeReport }
  | { name: 'done'; reply?: NativeReply };

type WorkStep =
  | { name: 'run'; receiver: number; task: TaskHandle }
  | { name: 'store' }
  | { name: 'wait'; milliseconds: number }
  | { name: 'report'; receiver: number; report: NativeReport }
  | { name: 'done'; summary: { handled: number; failed: number; dead: number } };

/**
 * What fiscalhook/edge has too. Events go to the addon as `nativeEvent` writes them, and come back
 * as records.
 */
export interface VerifyingAddon<Handle> {
  createVerifier(provider: string, secrets: string[], tolerance?: number, maxBody?: number, header?: string): Handle;
  headerNames(provider: string, header?: string): string[];
  /** The names of a record's slots, in order. */
  recordLayout(): { note: string[]; event: string[] };
  /** Returns an event's record. */
  verify(verifier: Handle, body: Uint8Array, headers: NativeHeaders, now?: number): string;
  verifySignature(verifier: Handle, body: Uint8Array, headers: NativeHeaders, now?: number): void;
  /** Returns an event's record. */
  fromTrusted(json: string): string;
  describe(json: string): string;

  /** These two return the parts as JSON. */
  parseCnpj(text: string): string;
  parseAccessKey(text: string): string;

  refuseBody(): never;
  refuseHeaders(): never;
  refuseSecret(): never;
  refuseIdentifier(): never;
  refuseType(name: string, expected: string): never;
  refuseConfig(message: string): never;
}

export interface Addon extends VerifyingAddon<VerifierHandle> {
  sign(secret: string, body: Uint8Array, now?: number): string;
  maxAttempts(provider: string): number;
  delayAfter(provider: string, attempt: number): number | null;
  delivery(
    provider: string,
    type: string,
    secret: string,
    options: { data?: string; id?: string; createdAt?: number | string; now?: number; header?: string },
  ): { body: string; headers: [name: string, value: string][] };

  createDedup(store: string, options: StoreOptions): DedupHandle;
  claim(dedup: DedupHandle, event: string, account?: string): Promise<NativeClaim>;
  complete(claim: ClaimHandle): Promise<null>;
  release(claim: ClaimHandle): Promise<null>;
  renew(claim: ClaimHandle): Promise<null>;
  fail(claim: ClaimHandle, error: string): Promise<null>;
  createInbox(store: string, options: StoreOptions): InboxHandle;
  put(inbox: InboxHandle, event: string, account?: string): Promise<string>;
  next(inbox: InboxHandle): Promise<NativeClaim | null>;
  list(inbox: InboxHandle, filter: object): Promise<NativeEntry[]>;
  history(inbox: InboxHandle, ref: string, account?: string): Promise<{ at: number }[]>;
  erase(inbox: InboxHandle, ref: string, account?: string): Promise<number>;
  eraseAccount(inbox: InboxHandle, account: string): Promise<number>;
  counts(inbox: InboxHandle): Promise<object>;
  replay(inbox: InboxHandle, event: string): Promise<boolean>;
  remove(inbox: InboxHandle, event: string): Promise<boolean>;

  createEngine(settings: object, options: StoreOptions): EngineHandle;
  on(engine: EngineHandle, name: string, includeStale: boolean): void;
  checkAccounts(engine: EngineHandle, named: boolean): void;
  sizeRefusal(engine: EngineHandle, bytes: number): TaskHandle | null;
  parsedRefusal(engine: EngineHandle): TaskHandle;
  headersRefusal(engine: EngineHandle): TaskHandle;
  createDelivery(
    engine: EngineHandle,
    body: Uint8Array,
    headers: NativeHeaders,
    findAccount: boolean,
    now?: number,
  ): TaskHandle;
  createQuery(engine: EngineHandle, note?: Uint8Array, kind?: string, account?: string, now?: number): TaskHandle;
  advanceClock(engine: EngineHandle, seconds: number): void;

  nextStep(task: TaskHandle): Step;
  callStore(task: TaskHandle): Promise<null>;
  foundAccount(task: TaskHandle, account?: string): void;
  foundSecrets(task: TaskHandle, secrets?: string[]): void;
  foundEnvironment(task: TaskHandle, name: string): void;
  handled(task: TaskHandle): void;
  failed(task: TaskHandle, message: string, trace: string, number: number): void;
  putOff(task: TaskHandle, seconds: number): void;
  checkDelay(seconds: number): void;

  createWorker(
    engines: EngineHandle[],
    concurrency: number | undefined,
    maxSeconds: number | undefined,
    untilIdle: boolean,
  ): WorkerHandle;
  nextWorkStep(worker: WorkerHandle, stop: boolean): WorkStep;
  exchange(worker: WorkerHandle): Promise<null>;
  armSecondSignal(): SecondSignalHandle;
  disarmSecondSignal(armed: SecondSignalHandle): void;
  signalLine(name: string): Line;
  failedObserverLine(message: string, trace: string): Line;

  firstTimeSchema(dialect: string): string;
  firstTimePruneStatement(dialect: string, olderThan: number): string;
  firstTimeInsert(
    dialect: string,
    event: string,
    scope: string,
    per: string,
  ): { statement: string; parameters: string[]; duplicateKey: number };

  refuseOutsideTransaction(): never;
  refuseReceivers(): never;
  refuseData(): never;
}
