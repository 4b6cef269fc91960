'use strict';

// A worker with two events, for signals.test.js. Its one argument is its settings, in JSON.

const { once } = require('node:events');
const http = require('node:http');

const { delivery, receiver, send } = require('../support.js');

const { handler, server, ownListener, lease, options } = JSON.parse(process.argv[2]);

const HANDLERS = {
  returns() {},
  hangs: () => new Promise(() => {}),
  spins() {
    for (;;);
  },
  waitsForInput: () => once(process.stdin.resume(), 'end'),
};

async function main() {
  const { hooks } = receiver({ store: ':memory:', deferred: true, lease, maxAttempts: 1, logger: console });
  hooks.on('*', ({ ref }) => {
    console.log('started %s', ref);
    return ref === 'first' && HANDLERS[handler]();
  });
  for (const ref of ['first', 'second']) await send(hooks, delivery({ data: { ref } }));
  if (server) {
    const listening = http.createServer(hooks.express()).listen(0, '127.0.0.1');
    if (ownListener) process.once('SIGTERM', () => listening.close(() => console.log('closed')));
  }
  console.log('stopped after %d', (await hooks.work(options)).handled);
}

main();
