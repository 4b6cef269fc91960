// A Worker that runs the check that its path names, and answers with what it saw. suite.py judges that.

import { instances } from './instances.mjs';

import { AccessKey, Cnpj, Event, FiscalhookError, Verifier } from 'fiscalhook/edge';

function outcome(run) {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof FiscalhookError)) throw error;
    return { error: { ...error } };
  }
}

const memory = () => ({ instances: instances.length, bytes: instances.at(-1).exports.memory.buffer.byteLength });
const verifierOf = ({ secret }, options) => new Verifier('emissornfe', secret, options);
const verify = (sent, body = sent.body, headers = sent.headers) =>
  outcome(() => verifierOf(sent).verify(body, headers).id);

function verification(vector) {
  const options = { tolerance: vector.tolerance, maxBody: vector.max_body, header: vector.header };
  const verifier = new Verifier(vector.provider, vector.secrets, options);
  const body = Uint8Array.from(atob(vector.body_base64), (character) => character.charCodeAt(0));
  const event = verifier.verify(body, vector.headers, { now: vector.now });
  verifier.verifySignature(body, vector.headers, { now: vector.now });
  return { event, rebuilt: Event.fromTrusted(event.toJSON()) };
}

function identifier({ type, text }) {
  return { parsed: { ...{ cnpj: Cnpj, access_key: AccessKey }[type].parse(text) } };
}

const CHECKS = {
  globals: () => ['Buffer', 'process', 'require'].filter((name) => name in globalThis),

  vectors: (cases) => cases.map((vector) => outcome(() => (vector.provider ? verification : identifier)(vector))),

  forms(sent) {
    const bytes = new TextEncoder().encode(sent.body);
    const padded = new Uint8Array([0, ...bytes, 0]);
    const bodies = [bytes, bytes.buffer, padded.subarray(1, -1), new DataView(padded.buffer, 1, bytes.length)];
    const pairs = Object.entries(sent.headers);
    const value = sent.headers['X-Webhook-Signature'];
    const headers = [new Headers(pairs), new Map(pairs), pairs, value, new TextEncoder().encode(value)];
    return [...bodies.map((body) => verify(sent, body)), ...headers.map((form) => verify(sent, sent.body, form))];
  },

  mistakes(sent) {
    const gone = new Uint8Array(8);
    structuredClone(gone.buffer, { transfer: [gone.buffer] });
    return {
      'parsed body': verify(sent, JSON.parse(sent.body)),
      'promise of a body': verify(sent, Promise.resolve(sent.body)),
      'transferred body': verify(sent, gone),
      'promise of headers': verify(sent, sent.body, Promise.resolve(sent.headers)),
      'whole request': verify(sent, sent.body, new Request('http://127.0.0.1/', { headers: sent.headers })),
      'header that is no text': verify(sent, sent.body, { 'X-Webhook-Signature': 7 }),
      'unset secret': verify({ ...sent, secret: undefined }),
      'secret that is no text': verify({ ...sent, secret: 7 }),
      'secret as the provider': outcome(() => new Verifier(sent.secret, 'emissornfe')),
      'tolerance that is no number': outcome(() => verifierOf(sent, { tolerance: '5' })),
      'endless limit': outcome(() => verifierOf(sent, { maxBody: Infinity })),
      'unknown option': outcome(() => verifierOf(sent, { '\ud800': 1 })),
      'values of no event': outcome(() => Event.fromTrusted('text')),
      'number as a CNPJ': outcome(() => Cnpj.parse(11222333000181)),
    };
  },

  event(sent) {
    const verifier = verifierOf(sent);
    const event = verifier.verify(sent.body, sent.headers);
    // It must not be a view of memory that the next call writes over.
    verify(sent, 'x'.repeat(sent.body.length));
    console.log(verifier, event);
    return {
      refs: [event.ref, event.data.ref, Event.fromTrusted(structuredClone({ ...event })).note.ref],
      body: [event.body.constructor.name, new TextDecoder().decode(event.body)],
      line: `${event}`,
      frozen: [event, event.note, event.data].every(Object.isFrozen),
    };
  },

  verify: (sent) => verify(sent),

  many(sent) {
    const round = (times) => {
      for (let time = 0; time < times; time++) {
        `${verifierOf(sent).verify(sent.body, sent.headers)}`;
        verify(sent, 'forged');
        outcome(() => new Verifier('plugnotas', sent.secret, { header: 'X-Chave' }));
      }
      return memory();
    };
    return [round(10), round(5000)];
  },

  large(sent) {
    const verifier = verifierOf(sent, { maxBody: sent.maxBody });
    const body = new Uint8Array(sent.size);
    if (sent.claimedSize) Object.defineProperty(body, 'length', { value: sent.claimedSize });
    const { error } = outcome(() => verifier.verify(body, sent.headers));
    const grownTo = memory().bytes;
    // With a verifier from before the failure.
    const next = verifier.verify(sent.body, sent.headers).id;
    return { error, grownTo, next, keptBytes: memory().bytes };
  },
};

export default {
  async fetch(request) {
    const check = CHECKS[new URL(request.url).pathname.slice(1)];
    return Response.json(check(await request.json()));
  },
};
