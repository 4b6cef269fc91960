'use strict';

// Races each newer provider's sample against its plain equivalent. Takes the file of cases.

const assert = require('node:assert/strict');
const crypto = require('node:crypto');

const { Verifier } = require('../..');

const [WARM_UP, ROUNDS, CALLS] = [5, 21, 2000];

const same = (one, other) => one.length === other.length && crypto.timingSafeEqual(one, other);

const SCHEMES = {
  token: ({ headers, name, key }) => same(Buffer.from(headers[name]), key),

  'HMAC of the body'({ headers, name, key, body }) {
    const [algorithm, tag] = headers[name].split('=');
    return same(crypto.createHmac(algorithm, key).update(body).digest(), Buffer.from(tag, 'hex'));
  },

  'Standard Webhooks'({ headers, key, body }) {
    const { 'webhook-id': id, 'webhook-timestamp': at, 'webhook-signature': tags } = headers;
    const tag = crypto.createHmac('sha256', key).update(`${id}.${at}.`).update(body).digest();
    const isSigned = tags.split(' ').some((it) => same(Buffer.from(it.slice(3), 'base64'), tag));
    return isSigned && Math.abs(Date.now() / 1000 - at) <= 300;
  },
};

async function race(given) {
  const sample = { ...given, body: Buffer.from(given.body), key: Buffer.from(given.key, 'base64') };
  const verifier = new Verifier(sample.provider, sample.secret, { header: sample.header });
  const contenders = {
    fiscalhook() {
      const { id, type, note } = verifier.verify(sample.body, sample.headers);
      return [id, type, note.status];
    },
    plain() {
      assert(SCHEMES[sample.scheme](sample));
      const event = JSON.parse(sample.body);
      const id = event[sample.id] ?? crypto.createHash('sha256').update(sample.body).digest('hex');
      return [id, event[sample.type], `${(event[sample.note] ?? event)[sample.status]}`];
    },
  };
  assert.deepEqual(contenders.fiscalhook(), contenders.plain());
  const seconds = { fiscalhook: [], plain: [] };
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [name, verify] of Object.entries(contenders)) {
      const start = performance.now();
      for (let call = 0; call < CALLS; call++) assert(verify().length === 3);
      await new Promise(setImmediate);
      if (round >= 0) seconds[name].push((performance.now() - start) / 1000 / CALLS);
    }
  }
  console.log(JSON.stringify({ race: `node ${sample.provider}`, seconds }));
}

(async () => {
  for (const sample of require(process.argv[2])) await race(sample);
})();
