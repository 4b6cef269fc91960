'use strict';

// Races the ways to verify a delivery in Node. Takes the paths of the bodies.

const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const fs = require('node:fs');

const { webhooks } = require('stripe');

const { Verifier, sign } = require('../..');

const SECRET = 'whsec_only_for_tests';
const ROUNDS = 41;
const WARM_UP = 5;

const verifier = new Verifier('emissornfe', SECRET);
const read = ({ id, evento, dados }) => [id, evento, dados.chave_nfe, dados.status];

const [inner, outer] = [
  [0x36, 1 << 20],
  [0x5c, 96],
].map(([pad, size]) => {
  const buffer = Buffer.alloc(size);
  buffer.write(SECRET);
  for (let index = 0; index < 64; index++) buffer[index] ^= pad;
  return buffer;
});

const contenders = {
  fiscalhook(body, header) {
    const { id, type, note } = verifier.verify(body, header);
    return [id, type, note.accessKey, note.status];
  },

  'fiscalhook with data'(body, header) {
    const { id, type, data } = verifier.verify(body, header);
    return [id, type, data.chave_nfe, data.status];
  },

  stripe: (body, header) => read(webhooks.constructEvent(body, header, SECRET)),

  plain(body, header) {
    const { t, v1 } = Object.fromEntries(header.split(',').map((field) => field.split('=')));
    const tag = crypto.createHmac('sha256', SECRET).update(`${t}.`).update(body).digest();
    assert(crypto.timingSafeEqual(tag, Buffer.from(v1, 'hex')));
    assert(Math.abs(Date.now() / 1000 - t) <= 300);
    return read(JSON.parse(body));
  },

  'by hand'(body, header) {
    const comma = header.indexOf(',');
    const t = header.slice(2, comma);
    const start = 64 + inner.latin1Write(`${t}.`, 64);
    inner.set(body, start);
    outer.latin1Write(crypto.hash('sha256', inner.subarray(0, start + body.length), 'latin1'), 64);
    const tag = crypto.hash('sha256', outer);
    let difference = 0;
    for (let index = 0; index < 64; index++) {
      difference |= tag.charCodeAt(index) ^ header.charCodeAt(comma + 4 + index);
    }
    assert(difference === 0 && Math.abs(Date.now() / 1000 - t) <= 300);
    return read(JSON.parse(body.utf8Slice()));
  },
};

async function race(body) {
  const header = sign(SECRET, body);
  for (const verify of Object.values(contenders)) {
    assert.deepEqual(verify(body, header), read(JSON.parse(body)));
  }
  assert.deepEqual(verifier.verify(body, header).data, JSON.parse(body).dados);
  const calls = Math.floor(2_000_000 / body.length);
  const seconds = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [name, verify] of Object.entries(contenders)) {
      const start = performance.now();
      for (let call = 0; call < calls; call++) assert(verify(body, header).length === 4);
      // Native objects are freed only when the event loop turns, and their owner pays for that.
      await new Promise(setImmediate);
      if (round >= 0) seconds[name].push((performance.now() - start) / 1000 / calls);
    }
  }
  console.log(JSON.stringify({ race: `node ${body.length}`, seconds }));
}

(async () => {
  for (const path of process.argv.slice(2)) await race(fs.readFileSync(path));
})();
