// fiscalhook/edge shares this file, so it names nothing of Node's.

export type Provider =
  | 'emissornfe'
  | 'emitza'
  | 'focusnfe'
  | 'bling'
  | 'asaas'
  | 'nfeio'
  | 'spedy'
  | 'plugnotas'
  | 'enotas';

type KindWithNote =
  | 'pending'
  | 'failed'
  | 'rejected'
  | 'authorized'
  | 'denied'
  | 'voided'
  | 'cancelled'
  | 'cancellation_refused'
  | 'correction_registered'
  | 'correction_refused'
  | 'event_refused';

/** What an event reports, whichever provider sent it. */
export type Kind =
  | KindWithNote
  | 'range_voided'
  | 'range_void_refused'
  | 'certificate_expiring'
  | 'certificate_expired'
  | 'test'
  | 'unknown';

type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json };

/** What `toJSON` makes of a field: times are RFC 3339 text, and the body is text. */
type Plain<T> = T extends Date | Uint8Array ? string : T extends Note ? PlainFields<Note> : T;
type PlainFields<T> = { -readonly [F in Exclude<keyof T, 'toJSON' | 'toString'>]: Plain<T[F]> };

export interface EventOf<K extends Kind, Bytes> {
  readonly provider: Provider;
  /** The event's id, which every retry and resend repeats. */
  readonly id: string;
  /** The provider's own name for the type, such as `nfe.autorizada`. */
  readonly type: string;
  /** What happened. Take a note's state from here, never from its SEFAZ code. */
  readonly kind: K;
  readonly document: 'nfe' | 'nfce' | 'nfse' | null;
  /** When the provider generated the event. */
  readonly createdAt: Date | null;
  /** When this attempt at delivery was signed, or when it arrived if no time is signed. */
  readonly signedAt: Date;
  /** The issuing company: the envelope's, else the note's. */
  readonly issuerCnpj: string | null;
  /** Your own reference for the note: the envelope's, else the note's. */
  readonly ref: string | null;
  /** The item of `note.events` that a correction or a refused cancellation is about. */
  readonly relatedEventId: string | null;
  readonly note: K extends KindWithNote ? Note : null;
  /** The part of the body that describes the note, parsed on first use and frozen. */
  readonly data: Json;
  /** A copy of the bytes that were signed. */
  readonly body: Bytes;
  /** Orders the states of one note. Null for an event that cannot be ordered. */
  readonly version: number | null;
  /** Whether a later state of this note had already been seen. False from a bare `Verifier`. */
  readonly stale: boolean;
  /** The account that the event was received for. Null from a bare `Verifier`. */
  readonly account: string | null;
  /** Which try of a worker this is, from 1. Outside a worker it is always 1. */
  readonly attempt: number;
  /** `query` for a note that you reconciled. */
  readonly origin: 'webhook' | 'query';
  /** Plain values, which `Event.fromTrusted` turns back into the event. */
  toJSON(): PlainFields<EventOf<K, Uint8Array>>;
  /** One line that is safe to log. */
  toString(): string;
}

/** An NF-e or NFS-e as its event describes it. A field that the provider does not send is null. */
export class Note {
  private constructor();
  /** The provider's id for the note. */
  readonly id: string | null;
  /** The provider's id for the issuing company. */
  readonly companyId: string | null;
  /** Your own reference for the note. */
  readonly ref: string | null;
  readonly issuerCnpj: string | null;
  /** `production`, `homologation`, or the text that came. */
  readonly environment: string | null;
  readonly series: number | null;
  readonly number: number | null;
  /** With no prefix, and unchecked. `AccessKey.parse` checks and splits it. */
  readonly accessKey: string | null;
  /** The tax authority's protocol number. */
  readonly protocol: string | null;
  readonly authorizedAt: Date | null;
  /** The provider's own word for the note's state. */
  readonly status: string | null;
  /** The provider's own message. */
  readonly message: string | null;
  /** SEFAZ's status code (cStat). */
  readonly sefazCode: string | null;
  /** SEFAZ's message, which gives the reason for a rejection. */
  readonly sefazMessage: string | null;
  /** The provider's words for a rejection, a denial, a failure or a refusal. */
  readonly reason: string | null;
  /** The exact total, as a decimal with at least two places, such as `115.50`. */
  readonly total: string | null;
  readonly xmlUrl: string | null;
  readonly danfeUrl: string | null;
  /** The note's corrections and cancellations, whose shape the provider does not document. */
  readonly events: readonly Json[] | null;
  toJSON(): PlainFields<Note>;
}

// Keeps the helper types above private.
export {};
