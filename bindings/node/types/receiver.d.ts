import type { IncomingMessage, ServerResponse } from 'node:http';

import type { Body, ClockOptions, RequestHeaders, Secret, VerifierOptions } from './arguments.js';
import type { Event, Kind, Provider } from './event.js';
import type { AccountOption, InboxOptions } from './stores.js';

type Secrets = Secret | Iterable<Secret>;
type Environment = 'production' | 'homologation' | 'any' | (string & {});
type Awaitable<T> = T | PromiseLike<T>;

/** The providers' types that have no dot. A mistyped kind matches none of these. */
type ProviderType =
  | `INVOICE_${string}`
  | `${'issued' | 'cancelled' | 'cce' | 'disabled' | 'dfe_event'}_${'successfully' | 'error' | 'failed'}`
  | `${string}${'ado' | 'ada' | 'ADO' | 'ido' | 'IDO' | 'ANDO' | '_autorizacao' | '_cancelamento'}`
  | 'ping'
  | 'pulled';

interface ReceiverOptions extends VerifierOptions, InboxOptions {
  /** A SQLite file's path, `:memory:`, or a `postgres://`, `redis://` or `rediss://` URL. */
  store: string | undefined;
  /** Only a note of the opposite environment is ignored. It may be a function of the account. */
  environment: Environment | ((account: string) => Awaitable<Environment>) | undefined;
  /**
   * Makes a second event of a note's settled state a duplicate, whatever its id. That is the
   * default, except for EmissorNFe and emitza.
   */
  oncePerState?: boolean | undefined;
  /** Commits each event and answers at once, leaving the handlers to `work`. */
  deferred?: boolean | undefined;
  /** The default sends warnings and errors to the console. */
  logger?: Record<'info' | 'warn' | 'error', (message: string) => unknown> | undefined;
}

interface HandlerOptions {
  /** Also takes events that arrive after a later state of their note. */
  includeStale?: boolean | undefined;
}

interface RouteOptions<Arguments extends unknown[]> {
  /** Names the request's account. It is required with secrets by account, and refused without. */
  account?: ((...request: Arguments) => Awaitable<string | null | undefined>) | undefined;
}

interface WorkOptions {
  /** Returns as soon as no event is due, which suits cron. */
  untilIdle?: boolean | undefined;
  /** Stops the worker as SIGTERM does. */
  signal?: AbortSignal | undefined;
}

/** The HTTP response to a delivery. It tells the sender the outcome and nothing more. */
export interface Reply {
  status: number;
  outcome: string;
  headers: Record<string, string>;
  body: string;
}

/** Runs your handlers on each authentic event: at least once, and one event of a note at a time. */
export class Receiver {
  /** Takes one secret, several during a rotation, or a function of the account. */
  constructor(
    provider: Provider,
    secrets: Secrets | ((account: string) => Awaitable<Secrets>),
    options: ReceiverOptions,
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
  /** Takes a request's raw body and its headers, and gives the response, for a failure too. */
  handle(body: Body, headers: RequestHeaders, options?: AccountOption & ClockOptions): Promise<Reply>;
  /** A route for Express 4 or 5, or a listener for `node:http`. It reads the raw body itself. */
  express<Request extends IncomingMessage>(
    options?: RouteOptions<[request: Request]>,
  ): (request: Request, response: ServerResponse, next?: (error: unknown) => void) => void;
  /** A Fastify plugin that serves POST at `path`. */
  fastify<Request>(
    path: string,
    options?: RouteOptions<[request: Request]>,
  ): (instance: unknown) => Promise<void>;
  /** A function from a Fetch `Request` to its `Response`, for Next.js, Hono and the like. */
  fetch<Context extends unknown[] = []>(
    options?: RouteOptions<[request: Request, ...context: Context]>,
  ): (request: Request, ...context: Context) => Promise<Response>;
  /** Handles deferred events. On SIGTERM or SIGINT it finishes the one in hand, and resolves. */
  work(options?: WorkOptions): Promise<void>;
}
