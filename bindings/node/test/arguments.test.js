'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const {
  AccessKey,
  Cnpj,
  Event,
  Note,
  RetrySchedule,
  Verifier,
  sign,
  testing,
} = require('fiscalhook');

const { SECRET, delivery, verifier } = require('./support.js');

const { body, headers } = delivery();
const cycle = {};
cycle.self = cycle;

const NEVER_RIGHT = [true, 10n, Symbol('odd'), () => {}];
const NOT_TEXT = [...NEVER_RIGHT, 7, {}, [7]];
const NOT_NUMBERS = [...NEVER_RIGHT, '300', {}, [1], NaN, Infinity, -1];
const NOT_OPTIONS = [...NEVER_RIGHT, 300, 'text', [], new Date(), { max_body: 1 }];
const NOT_HEADERS = [
  ...NEVER_RIGHT,
  7,
  [7],
  [['lonely']],
  { 'x-webhook-signature': 7 },
  Promise.resolve(headers),
  new Request('http://example.com/'),
];

const config = (message) => ({ name: 'ConfigError', code: 'invalid_config', message });
const NOT_RAW = { name: 'ConfigError', code: 'body_not_raw', httpStatus: 500 };
const NOT_IDENTIFIER = { name: 'FiscalhookError', code: 'invalid_identifier', message: /as text/ };

for (const [call, values, expected] of [
  [(x) => new Verifier(x, SECRET), [...NOT_TEXT, undefined], config(/provider/)],
  [(x) => new Verifier('emitza', x), [...NOT_TEXT, Buffer.from('a')], config(/secret must be/)],
  [(x) => new Verifier('emitza', SECRET, x), NOT_OPTIONS, config(/option/)],
  [(x) => new Verifier('emitza', SECRET, { tolerance: x }), NOT_NUMBERS, config(/tolerance/)],
  [(x) => new Verifier('emitza', SECRET, { maxBody: x }), NOT_NUMBERS, config(/max_body/)],
  [(x) => verifier.verify(x, headers), [...NOT_TEXT, undefined, null], NOT_RAW],
  [(x) => verifier.verify(body, x), NOT_HEADERS, config(/headers/)],
  [(x) => verifier.verify(body, headers, x), NOT_OPTIONS, config(/option/)],
  [(x) => verifier.verify(body, headers, { now: x }), [...NOT_NUMBERS, Date.now()], config(/now/)],
  [(x) => sign(x, body), [...NOT_TEXT, undefined], config(/secret/)],
  [(x) => sign(SECRET, x), NOT_TEXT, NOT_RAW],
  [(x) => sign(SECRET, body, { now: x }), NOT_NUMBERS, config(/now/)],
  [(x) => new RetrySchedule(x), NOT_TEXT, config(/provider/)],
  [(x) => new RetrySchedule('emitza').delayAfter(x), [...NOT_NUMBERS, null], config(/attempt/)],
  [(x) => Cnpj.parse(x), [...NOT_TEXT, undefined], NOT_IDENTIFIER],
  [(x) => AccessKey.parse(x), [...NOT_TEXT, undefined], NOT_IDENTIFIER],
  [(x) => Event.fromTrusted(x), [...NOT_TEXT, null, 'text', cycle], config(/values/)],
  [(x) => testing.delivery('emitza', x, SECRET), NOT_TEXT, config(/event type/)],
  [(x) => delivery(x), NOT_OPTIONS, config(/option/)],
  [(x) => delivery({ id: x }), NOT_TEXT, config(/id must be/)],
  [(x) => delivery({ data: x }), [...NEVER_RIGHT, 'text', [], new Map(), cycle], config(/data/)],
  [(x) => delivery({ createdAt: x }), [...NOT_NUMBERS, new Date(NaN)], config(/created_at/)],
  [(Class) => new Class('text'), [Event, Note, Cnpj, AccessKey], config(/private/)],
]) {
  test(`a wrong argument is refused by name: ${call}`, () => {
    for (const value of values) assert.throws(() => call(value), expected);
  });
}
