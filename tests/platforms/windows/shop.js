'use strict';

// The same as shop.py, which describes the arguments.

const fs = require('node:fs');
const { setTimeout } = require('node:timers/promises');

const { Receiver, testing } = require('fiscalhook');

const SECRET = 'whsec_only_for_tests';
const [role, store, namespace, ...refs] = process.argv.slice(2);
const lease = Number(process.env.LEASE ?? 60);
const deferred = role !== 'inline';
const hooks = new Receiver('emissornfe', SECRET, { environment: 'any', store, namespace, lease, deferred });

const say = (...words) => fs.writeSync(1, `${words.join(' ')}\n`);

hooks.on('authorized', async ({ ref }) => {
  say('started', ref);
  while (ref === 'gate' && !fs.existsSync('gate')) await setTimeout(20);
  // This blocks the event loop, so that no listener can run.
  if (ref === 'stuck') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  say('finished', ref);
});

async function main() {
  if (refs.length === 0) return say('stopped after', (await hooks.work({ untilIdle: role === 'drain' })).handled);
  for (const ref of refs) {
    const { body, headers } = testing.delivery('emissornfe', 'nfe.autorizada', SECRET, { id: ref, data: { ref } });
    say((await hooks.handle(body, headers)).outcome, ref);
  }
}

main();
