'use strict';

// As crowd.py. A call on a Dedup, one on an Inbox and one on a Claim come behind each crowd.

const { randomUUID } = require('node:crypto');
const { createInterface } = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');

const { Dedup, Inbox, Receiver, Verifier, testing } = require('fiscalhook');

const { STORE, HANDLER_SECONDS } = process.env;
const logger = { info() {}, warn() {}, error() {} };
const hooks = new Receiver('emissornfe', 'whsec_x', { store: STORE, environment: 'any', logger });
hooks.on('*', () => sleep(HANDLER_SECONDS * 1000));

const [verifier, dedup, inbox] = [new Verifier('emissornfe', 'whsec_x'), new Dedup(STORE), new Inbox(STORE)];
const delivery = () =>
  testing.delivery('emissornfe', 'nfe.autorizada', 'whsec_x', { data: { ref: randomUUID() } });
const verified = ({ body, headers }) => verifier.verify(body, headers);

async function timed(call) {
  const started = performance.now();
  const outcome = await call().catch((error) => error.code);
  return [outcome, (performance.now() - started) / 1000];
}

async function crowd(size, claim) {
  const calls = Array.from({ length: size }, delivery).map(
    ({ body, headers }) =>
      async () =>
        (await hooks.handle(body, headers)).outcome,
  );
  for (const call of [
    () => dedup.claim(verified(delivery())),
    () => inbox.put(verified(delivery())),
    () => claim.renew(),
  ]) {
    calls.push(() => call().then(() => 'handled'));
  }
  const results = await Promise.all(calls.map(timed));
  const outcomes = [...new Set(results.map(([outcome]) => outcome))].sort();
  const slowest = Math.max(...results.map(([, seconds]) => seconds));
  console.log(JSON.stringify({ size, outcomes, slowest }));
}

dedup.claim(verified(delivery())).then((claim) => {
  createInterface(process.stdin).on('line', (line) => crowd(Number(line), claim));
});
