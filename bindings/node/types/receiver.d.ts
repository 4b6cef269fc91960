import type { IncomingMessage, ServerResponse } from 'node:http';

import type { Body, ClockOptions, RequestHeaders, Secret, VerifierOptions } from './arguments.js';
import type { FiscalhookError } from './errors.js';
import type { Kind, Provider } from './event.js';
import type { Event } from './node-event.js';
import type { AccountOption, InboxOptions } from './stores.js';

type Secrets = Secret | Iterable<Secret>;
type Awaitable<T> = T | PromiseLike<T>;

type Spellings<Name extends string> = Name | Capitalize<Name> | Uppercase<Name>;
type Environment = Spellings<
  'production' | 'homologation' | 'any' | 'producao' | 'produção' | 'homologacao' | 'homologação'
>;

/** Text that is known only at run time is checked then. Text that is written out is checked here. */
type Checked<Text extends string> = string extends Text ? Text : Text extends Environment ? Text : Environment;

type Outcome =
  | 'handled'
  | 'queued'
  | 'duplicate'
  | 'stale'
  | 'ignored'
  | 'in_progress'
  | 'retry_later'
  | 'handler_failed'
  | FiscalhookError['code'];

type Logger<Info extends string> = Record<Info | 'warn' | 'error', (message: string) => unknown>;

/** A framework's request on a route such as `/hooks/:shop`. */
type Routed<Request> = Request & { params: Record<string, string> };

/** The providers' types that have no dot. A mistyped kind matches none of these. */
type ProviderType =
  | `INVOICE_${string}`
  | `${'issued' | 'cancelled' | 'cce' | 'disabled' | 'dfe_event'}_${'successfully' | 'error' | 'failed'}`
  | `${string}${'ado' | 'ada' | 'ADO' | 'ido' | 'IDO' | 'ANDO' | '_autorizacao' | '_cancelamento'}`
  | 'ping'
  | 'pulled';

export interface ReceiverOptions<Text extends string = Environment> extends VerifierOptions, InboxOptions {
  /** A SQLite file's path, `:memory:`, or the URL of PostgreSQL, MySQL or Redis. */
  store: string | undefined;
  /** Only a note of the opposite environment is ignored. It may be a function of the account. */
  environment: Checked<Text> | ((account: string) => Awaitable<string>) | undefined;
  /**
   * Makes a second event of a note's settled state a duplicate, whatever its id. That is the
   * default, except for EmissorNFe and emitza.
   */
  oncePerState?: boolean | undefined;
  /** Commits each event and answers at once, leaving the handlers to `work`. */
  deferred?: boolean | undefined;
  /** The default sends warnings and errors to the console. */
  logger?: Logger<'info'> | Logger<'log'> | undefined;
}

interface HandlerOptions {
  /** Also takes events that arrive after a later state of their note. */
  includeStale?: boolean | undefined;
}

interface RouteOptions<Arguments extends unknown[]> {
  /** Names the request's account. It is required with secrets by account, and refused without. */
  account?: ((...request: Arguments) => Awaitable<string | null | undefined>) | undefined;
}

interface ReconcileOptions extends AccountOption {
  /** For a note whose status is absent or unknown: a kind, or one of the provider's types. */
  kind?: Kind | `${string}.${string}` | ProviderType | undefined;
}

interface WorkOptions {
  /** Returns as soon as no event is due. */
  untilIdle?: boolean | undefined;
  /** Stops the worker as SIGTERM does. */
  signal?: AbortSignal | undefined;
  /** How many events are handled at once. The default is 1. */
  concurrency?: number | undefined;
  /** Stops the worker after this long, which suits cron. */
  maxSeconds?: number | undefined;
  /** False leaves SIGTERM and SIGINT alone, for a worker inside a web server. */
  signals?: boolean | undefined;
}

/** What a run of a worker did. */
export interface Summary {
  /** Events whose handlers returned, stale ones included. */
  readonly handled: number;
  /** Attempts in which a handler failed. Being put off is no failure. */
  readonly failed: number;
  /** Events that became dead. */
  readonly dead: number;
}

/** How one delivery, or one attempt of a worker, ended. */
export interface Observation {
  /** The same as in a delivery's reply. */
  readonly outcome: Outcome;
  readonly provider: Provider;
  /** That of a refused request is only what the request claimed. */
  readonly account: string | null;
  /** Null for a request that was not verified. */
  readonly event: Event | null;
  /** Which attempt of a worker this is, from 1. A delivery has none. */
  readonly attempt: number | null;
  /** The time of the whole delivery, or of an attempt's handlers. */
  readonly seconds: number;
  /** What the handler threw, or else the `FiscalhookError` that decided the outcome, or null. */
  readonly error: unknown;
  /** Whether the event is now dead. */
  readonly dead: boolean;
}

/**
 * Throw it in a handler to get the event again after this many seconds. It is no failure, and spends
 * no attempt. An event that is put off for a day is dead. Inside a request the reply is 503.
 */
export class RetryLater extends Error {
  constructor(seconds: number);
  readonly seconds: number;
}

/** Handles several receivers' deferred events in one loop, as `Receiver.work` does for one. */
export function work(receivers: Iterable<Receiver>, options?: WorkOptions): Promise<Summary>;

/** The HTTP response to a delivery. It tells the sender the outcome and nothing more. */
export interface Reply {
  status: number;
  outcome: Outcome;
  headers: Record<string, string>;
  body: string;
}

/** Runs your handlers on each authentic event: at least once, and one event of a note at a time. */
export class Receiver<Text extends string = string> {
  /** Takes one secret, several during a rotation, or a function of the account. */
  constructor(
    provider: Provider,
    secrets: Secrets | ((account: string) => Awaitable<Secrets>),
    options: ReceiverOptions<Text>,
  );
  /** Adds a handler for a kind. It fails by throwing or rejecting. */
  on<K extends Kind>(
    kind: K,
    handler: (event: Event & { kind: K }) => unknown,
    options?: HandlerOptions,
  ): this;
  /** Adds a handler for every event, or for one of the provider's types. */
  on(
    name: '*' | `${string}.${string}` | ProviderType,
    handler: (event: Event) => unknown,
    options?: HandlerOptions,
  ): this;
  /** Adds a function that is told how each delivery and each attempt ended. It is not awaited. */
  observe(observer: (seen: Observation) => unknown): this;
  /** Takes a request's raw body and its headers, and gives the response, for a failure too. */
  handle(body: Body, headers: RequestHeaders, options?: AccountOption & ClockOptions): Promise<Reply>;
  /**
   * Takes a note that you fetched from the provider's API, and handles it if its state is news.
   * Nothing authenticates the note, so it must not come from a request.
   */
  reconcile(note: Body, options?: ReconcileOptions): Promise<Reply>;
  /** A route for Express 4 or 5, or a listener for `node:http`. It reads the raw body itself. */
  express<Request extends IncomingMessage>(
    options?: RouteOptions<[request: Routed<Request>]>,
  ): (request: Request, response: ServerResponse, next?: (error: unknown) => void) => void;
  /** A Fastify plugin that serves POST at `path`. */
  fastify<Request>(
    path: string,
    options?: RouteOptions<[request: Routed<Request>]>,
  ): (instance: unknown) => Promise<void>;
  /** A function from a Fetch `Request` to its `Response`, for Next.js, Hono and the like. */
  fetch<Context extends unknown[] = []>(
    options?: RouteOptions<[request: Request, ...context: Context]>,
  ): (request: Request, ...context: Context) => Promise<Response>;
  /**
   * Handles deferred events. When it is stopped, it finishes those in hand and resolves. The `void`
   * lets the result pass for a `Promise<void>`.
   */
  work(options?: WorkOptions): Promise<Summary & void>;
  /** Moves the clock of a `:memory:` store forward, so that a test need not sleep. */
  advanceClock(seconds: number): void;
}
