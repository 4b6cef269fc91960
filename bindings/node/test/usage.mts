// Compiled by tsc, never run: what a strict TypeScript user can and cannot write.

import { type IncomingMessage, createServer } from 'node:http';

import express, { type Request as ExpressRequest, type RequestHandler } from 'express';
import fastify from 'fastify';
import fiscalhook, { Cnpj, Event, FiscalhookError, VerificationError, Verifier } from 'fiscalhook';
import type { ReceiverOptions } from 'fiscalhook';

declare const req: IncomingMessage;
declare const request: Request;

const verifier = new Verifier('emitza', [process.env.NEW, process.env.OLD], { tolerance: 60 });
const { body, headers } = fiscalhook.testing.delivery('emitza', 'nfe.authorized', 'whsec_example');

new Request('http://example.com/', { method: 'POST', body, headers });
verifier.verify(body, req.headers);
verifier.verify(body, req.headers['x-fiscal-signature']);
verifier.verify(await request.arrayBuffer(), request.headers);
verifier.verify('{}', new Map<string, string>());
const event = verifier.verify(body, headers, { now: 0 });

if (event.kind === 'authorized' || event.kind === 'cancelled') {
  event.note.total satisfies string | null;
  event.toJSON().note.authorizedAt satisfies string | null;
} else if (event.kind === 'test') {
  event.note satisfies null;
}
(rejected: Event<'rejected'>) => rejected.note.sefazMessage;
Event.fromTrusted(event.toJSON()).signedAt satisfies Date;

(thrown: unknown) => {
  if (thrown instanceof Event) thrown.id satisfies string;
  if (thrown instanceof FiscalhookError) thrown.httpStatus satisfies number;
  // @ts-expect-error: that code is a ConfigError's.
  if (thrown instanceof VerificationError) thrown.code === 'invalid_config';
};

// @ts-expect-error: not every kind has a note.
event.note.total;
// @ts-expect-error: a misspelt kind.
event.kind === 'authorised';
// @ts-expect-error: events are read-only.
event.id = 'other';
// @ts-expect-error: a parsed body.
verifier.verify({ id: 'evt' }, headers);
// @ts-expect-error: an unknown provider.
new Verifier('other', 'whsec_example');
// @ts-expect-error: identifiers come from parse.
new Cnpj();

const hooks = new fiscalhook.Receiver('emitza', async (account) => process.env[account], {
  store: 'hooks.db',
  environment: 'production',
});
hooks.on('authorized', (authorized) => authorized.note.accessKey).on('*', (any) => any.id);
express().post('/:shop', hooks.express({ account: (r: ExpressRequest) => `${r.params.shop}` }));
fastify().register(hooks.fastify('/hooks/nfe'));
(await hooks.fetch()(request)) satisfies Response;
(await new fiscalhook.Inbox('hooks.db').next())?.event.stale satisfies boolean | undefined;

// @ts-expect-error: a misspelt kind.
hooks.on('authorised', () => {});
// @ts-expect-error: the store and the environment have no default.
new fiscalhook.Receiver('emitza', 'whsec_example', {});

// @ts-expect-error: an unknown provider.
new fiscalhook.Receiver('emitsa', 'whsec_example', { store: 'hooks.db', environment: 'any' });
// @ts-expect-error: a misspelt outcome.
(await hooks.handle(body, headers)).outcome === 'handeld';
// @ts-expect-error: a misspelt outcome.
hooks.observe(({ outcome }) => outcome === 'signature_missmatch');
hooks.observe(({ outcome }) => outcome === 'signature_mismatch' || outcome === 'retry_later');
fiscalhook.AccessKey.parse('').document === 'other';

const store = 'hooks.db';
const options: ReceiverOptions = { store, environment: 'homologation', logger: console };
[
  new fiscalhook.Receiver('emitza', 'whsec_example', options),
  new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: process.env.ENVIRONMENT }),
  new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: process.env.ENVIRONMENT ?? 'any' }),
  new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: 'Produção' }),
  new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: async (account) => account }),
  new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: (shop) => (shop ? 'any' : 'production') }),
] satisfies fiscalhook.Receiver[];
// @ts-expect-error: a misspelt environment.
new fiscalhook.Receiver('emitza', 'whsec_example', { store, environment: 'prodution' });
// @ts-expect-error: a misspelt environment.
({ store, environment: 'prodution' }) satisfies ReceiverOptions;

express().post('/:shop', hooks.express({ account: (req) => req.params.shop }));
hooks.express({ account: (req) => req.get('X-Shop') }) satisfies RequestHandler;
fastify().register(hooks.fastify('/:shop', { account: (request) => request.params.shop }));
const listener = hooks.express({ account: (req) => req.url });
createServer(listener);
