// Compiled by tsc with the web's types and none of Node's, and never run.

import { AccessKey, Cnpj, Event, VerificationError, Verifier, type Note } from 'fiscalhook/edge';

declare const request: Request;

const event = new Verifier('spedy', 'secret').verify(await request.arrayBuffer(), request.headers);
if (event.kind === 'authorized') event.note satisfies Note;
if (event.kind === 'test') event.note satisfies null;
new Response(event.body);
event.toJSON().body satisfies string;
Event.fromTrusted(event.toJSON()) satisfies Event;
[Cnpj.parse('').root, AccessKey.parse('').uf] satisfies string[];

declare const error: unknown;
if (error instanceof VerificationError) error.httpStatus satisfies number;

// @ts-expect-error: it is no Buffer.
event.body.readUInt8(0);
// @ts-expect-error: there is no such provider.
new Verifier('spedi', 'secret');
