'use strict';

// Prints how many kB the process grows by while it verifies, and then while it handles.

const assert = require('node:assert/strict');
const fs = require('node:fs');

const { Receiver, Verifier, testing } = require('../../..');

const kilobytes = () => Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);
const SECRET = 'whsec_only_for_tests';
const verifier = new Verifier('emissornfe', SECRET);
const hooks = new Receiver('emissornfe', SECRET, { store: process.argv[2], environment: 'any' });
hooks.on('*', (event) => event.data);

const delivery = (ref) => testing.delivery('emissornfe', 'nfe.autorizada', SECRET, { data: { ref } });
const sample = delivery(0);

function verify() {
  const event = verifier.verify(sample.body, sample.headers);
  assert(event.note.total && event.data);
}

async function handle(number) {
  const { body, headers } = delivery(number);
  assert.equal((await hooks.handle(body, headers)).outcome, 'handled');
}

async function grow(work, count) {
  let before;
  for (let number = -count / 5; number < count; number++) {
    if (number === 0) before = kilobytes();
    await work(number);
  }
  console.log(kilobytes() - before);
}

grow(verify, 1_000_000).then(() => grow(handle, 100_000));
