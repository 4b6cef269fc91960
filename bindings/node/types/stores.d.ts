import type { Kind } from './event.js';
import type { Event } from './node-event.js';

export interface DedupOptions {
  /** Keeps two applications on one store apart. The default is `default`. */
  namespace?: string | undefined;
  /** How many seconds a claim lasts. Nothing renews it in the background. The default is 300. */
  lease?: number | undefined;
  /** How many seconds an event is remembered after its last arrival. The default is 35 days. */
  retention?: number | undefined;
}

export interface InboxOptions extends DedupOptions {
  /** How many times an event is handed out before it is dead. The default is 10. */
  maxAttempts?: number | undefined;
}

export interface AccountOption {
  /** Whose event this is. Accounts share no ids and no notes. */
  account?: string | null | undefined;
}

/**
 * A lease on an event and its note. Once someone else has taken over, every method changes nothing
 * and rejects with a `StoreError` whose code is `lease_lost`.
 */
export class Claim {
  private constructor();
  /** With `in_progress`, someone else holds the event and may yet fail: do not answer 2xx. */
  readonly status: 'acquired' | 'in_progress' | 'done';
  /** The event, with its `stale` and `account` filled in. */
  readonly event: Event;
  /** How many times the inbox has handed out this event, this time included. */
  readonly attempts: number;
  /** Records that the event is done. */
  complete(): Promise<void>;
  /** Gives the event up, so that it can be claimed again at once. */
  release(): Promise<void>;
  /** Starts the lease again from now. */
  renew(): Promise<void>;
  /** Records a failure. The inbox tries again after a back-off, until the attempts are spent. */
  fail(error: unknown): Promise<void>;
}

/** Remembers which events are done or being handled, for programs with their own loop. */
export class Dedup {
  /** Takes a SQLite file's path, `:memory:`, or a database's or Redis's URL. It connects on first use. */
  constructor(store: string, options?: DedupOptions);
  /** Asks for the right to handle an event. */
  claim(event: Event, options?: AccountOption): Promise<Claim>;
}

type EntryState = 'waiting' | 'held' | 'dead' | 'done' | 'unmatched';

/** An event in the inbox. */
export interface Entry {
  event: Event;
  state: EntryState;
  attempts: number;
  lastError: string | null;
  receivedAt: Date;
  /** When a waiting event may be handed out, or a held one's lease ends. */
  dueAt: Date | null;
  /** Its place in the order of arrival. */
  position: number;
}

/** One event in a note's history. */
export interface HistoryEntry {
  id: string;
  type: string;
  kind: Kind;
  /** What became of it. */
  outcome:
    | 'handled'
    | 'stale'
    | 'duplicate'
    | 'ignored'
    | 'queued'
    | 'in_progress'
    | 'handler_failed'
    | 'retry_later'
    | 'dead'
    | 'done';
  /** When it arrived. */
  at: Date;
  account: string | null;
  /** How many times it was claimed for its handlers. */
  attempts: number;
  /** What its last failure reported, even if it was handled afterwards. */
  error: string | null;
}

type Counts = Record<EntryState, number> & {
  /** The waiting events that are not backing off. */
  due: number;
  /** How many seconds ago the oldest waiting event arrived. */
  oldestWaitingAge: number | null;
  /** How many seconds the oldest due event has been ready for a worker. Alert on this. */
  oldestDueAge: number | null;
};

interface Filter {
  state?: EntryState | undefined;
  type?: string | undefined;
  ref?: string | undefined;
  id?: string | undefined;
  account?: string | undefined;
  /** The last `position` of the page before. */
  after?: number | undefined;
  /** The default is 100. */
  limit?: number | undefined;
}

/** Keeps verified events until a worker has handled them. */
export class Inbox {
  /** Takes a SQLite file's path, `:memory:`, or a PostgreSQL or MySQL URL. It connects on first use. */
  constructor(store: string, options?: InboxOptions);
  /** Commits an event. With either result it is safe to answer 2xx. */
  put(event: Event, options?: AccountOption): Promise<'queued' | 'duplicate'>;
  /** Claims an event that is due, if there is one. */
  next(): Promise<Claim | null>;
  /** Lists stored events in their order of arrival. */
  list(filter?: Filter): Promise<Entry[]>;
  /** What became of each event with this reference, in order of arrival. With no account, of all. */
  history(ref: string, options?: AccountOption): Promise<HistoryEntry[]>;
  /**
   * Erases the events with this reference, and gives their number. Only digests stay, so that a
   * resend is a duplicate. An event that was still waiting is never handled.
   */
  erase(ref: string, options?: AccountOption): Promise<number>;
  /** `erase` for every event of an account. */
  eraseAccount(account: string): Promise<number>;
  /** How many events are in each state, and how long the oldest have waited. */
  counts(): Promise<Counts>;
  /** Makes a stored event due now, with all its attempts. False if it is not stored, or is held. */
  replay(event: Event): Promise<boolean>;
  /** Forgets a stored event, so that a resend is new. False if it is not stored, or is held. */
  remove(event: Event): Promise<boolean>;
}
