'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');

const { testing } = require('fiscalhook');

const { createShop } = require('./shop.js');

test('a late authorization leaves the order cancelled', async (t) => {
  const [secret, directory] = ['whsec_test', fs.mkdtempSync(path.join(os.tmpdir(), 'shop-'))];
  const server = createShop({ secret, environment: 'homologation', directory }).listen(0, '127.0.0.1');
  t.after(() => server.close(() => fs.rmSync(directory, { recursive: true })));
  await once(server, 'listening');

  const call = async (route, request) =>
    (await fetch(`http://127.0.0.1:${server.address().port}${route}`, request)).json();
  const deliver = async (type, secondsAgo) => {
    const options = { data: { ref: 'P-1' }, createdAt: Date.now() / 1000 - secondsAgo };
    const sent = testing.delivery('emissornfe', type, secret, options);
    return (await call('/hooks/emissornfe', { method: 'POST', ...sent })).outcome;
  };

  assert.equal(await deliver('nfe.rejeitada', 30), 'handled');
  assert.equal((await call('/orders/P-1')).status, 'rejected');
  assert.equal(await deliver('nfe.cancelada', 10), 'handled');
  assert.equal(await deliver('nfe.autorizada', 20), 'stale');
  assert.equal((await call('/orders/P-1')).status, 'cancelled');
});
