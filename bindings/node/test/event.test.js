'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { inspect } = require('node:util');

const { AccessKey, Cnpj, Event, Note, RetryLater, sign } = require('fiscalhook');
const pino = require('pino');

const { SECRET, delivery, verified, verifier } = require('./support.js');

test('fields have their JavaScript types', () => {
  const data = { valor_total: '0.1', numero: 2 ** 53 - 1 };
  const event = verified({ data, now: 1_791_129_012 });
  assert.ok(event instanceof Event && event.note instanceof Note);
  assert.deepEqual(event.signedAt, new Date(1_791_129_012_000));
  assert.ok(event.note.authorizedAt instanceof Date && Buffer.isBuffer(event.body));
  assert.equal(event.note.total, '0.10');
  assert.equal(event.note.number, Number.MAX_SAFE_INTEGER);
});

test('createdAt may be a date, Unix seconds or text', () => {
  const time = new Date('2026-10-04T15:50:12Z');
  for (const createdAt of [time, time.getTime() / 1000, '2026-10-04T12:50:12-03:00']) {
    assert.deepEqual(verified({ createdAt }).createdAt, time);
  }
});

test('text in any script crosses whole, escaped or not', () => {
  for (const ref of ['', 'ação', 'ÿ€😀', '\ufeffx', 'a\0"\n'.repeat(30_000)]) {
    const body = JSON.stringify({
      id: 'é',
      evento: 'nfe.autorizada',
      dados: { ref, status: 'ok' },
    });
    const event = verifier.verify(body, sign(SECRET, body));
    assert.deepEqual([event.note.ref, event.data.ref, event.note.status], [ref, ref, 'ok']);
    assert.equal(event.body.toString(), body);
  }
});

test('an event does not change when the caller reuses its buffer', () => {
  const { body, headers } = delivery();
  const sent = body.toString();
  const event = verifier.verify(body, headers);
  body.fill(0);
  assert.deepEqual(event.data, JSON.parse(sent).dados);
  assert.equal(event.body.toString(), sent);
});

test('an event is read-only all the way down', () => {
  const event = verified({ data: { eventos: [{ id: 1 }] } });
  const before = event.toJSON();
  for (const target of [event, event.note, event.data, event.data.eventos[0], event.note.events]) {
    assert.throws(() => (target.id = 'other'), TypeError);
  }
  event.body.fill(0);
  event.createdAt.setTime(0);
  event.toJSON().data.ref = 'other';
  assert.deepEqual(event.toJSON(), before);
});

test('deep equality tells events apart', () => {
  assert.notDeepEqual(verified({ id: 'a' }), verified({ id: 'b' }));
});

test('an event crosses a queue as JSON, from Node or from another language', () => {
  const event = verified();
  const { signedAt, ...rest } = JSON.parse(JSON.stringify(event));
  assert.deepEqual(Event.fromTrusted({ ...rest, signedAt }), event);
  const other = Event.fromTrusted({ ...rest, signed_at: signedAt, stale: true, account: 'loja' });
  assert.deepEqual(other.toJSON(), { ...event.toJSON(), stale: true, account: 'loja' });
});

const throughJson = (value) => JSON.parse(JSON.stringify(value));

function throughPino(value) {
  let line;
  pino({ base: null, timestamp: false }, { write: (text) => (line = text) }).info(value);
  const fields = JSON.parse(line);
  delete fields.level;
  return fields;
}

for (const [name, copy] of Object.entries({
  spreading: (value) => ({ ...value }),
  structuredClone,
  "a job queue's JSON": (value) => throughJson({ data: value }).data,
  'spreading into JSON': (value) => throughJson({ ...value }),
  pino: throughPino,
})) {
  test(`${name} keeps every field of an event and of its note`, () => {
    const event = verified({ data: { ref: 'ação', eventos: [{ id: 1 }] } });
    const withoutBody = (values) => throughJson({ ...values, body: 'body' in values });
    assert.deepEqual(withoutBody(copy(event)), withoutBody(event.toJSON()));
    assert.deepEqual(throughJson(copy(event.note)), event.note.toJSON());
    assert.deepEqual([copy(event).ref, copy(event.note).events], ['ação', [{ id: 1 }]]);
    assert.deepEqual(Event.fromTrusted(copy(event)), event);
  });
}

test("a note has the fields of the core's table, each from its own slot", () => {
  const { NoteSlot } = require('../lib/record.js');
  const { INTERNAL } = require('../lib/convert.js');
  const slot = (number) => number;
  assert.deepEqual({ ...new Note(INTERNAL, { text: slot, number: slot, time: slot, json: slot }) }, NoteSlot);
});

test('an error keeps its fields when it is spread, serialised or logged', () => {
  assert.throws(
    () => verifier.verify('{}', {}),
    (error) => {
      const fields = { name: 'VerificationError', message: error.message, code: 'missing_signature', httpStatus: 401 };
      assert.deepEqual([{ ...error }, throughJson(error), structuredClone({ ...error })], [fields, fields, fields]);
      assert.deepEqual(throughPino(error).err, { ...fields, type: error.name, stack: error.stack });
      assert.deepEqual([structuredClone(error).message, structuredClone(error).stack], [error.message, error.stack]);
      return true;
    },
  );
  assert.deepEqual(throughJson(new RetryLater(2)), { seconds: 2 });
});

test("a key of another model is not an NF-e's", () => {
  assert.equal(AccessKey.parse('35261011222333000181570010000000071445505080').document, 'other');
});

test("printing shows the fields, and escapes the sender's text", () => {
  const event = verified({ data: { ref: 'a\u001b[2Jb' } });
  assert.match(inspect(event), /^Event {.*kind: 'authorized'.*note: Note {.*total: '115.00'/s);
  assert.equal(inspect([event], { depth: 0 }), '[ [Event] ]');
  assert.match(`${event}`, /^emissornfe "nfe.autorizada" id=/);
  assert.ok(!`${event} ${inspect(event)}`.includes('\u001b'));
});

test('identifiers are read-only and convert to their value', () => {
  const key = '52060412ABC34501DE35550120000007801267301610';
  for (const [parsed, value] of [
    [Cnpj.parse('12.abc.345/01de-35'), '12ABC34501DE35'],
    [AccessKey.parse(`NFe${key}`), key],
  ]) {
    assert.deepEqual([`${parsed}`, JSON.stringify(parsed)], [value, `"${value}"`]);
    assert.throws(() => (parsed.value = ''), TypeError);
  }
});
