'use strict';

const fs = require('node:fs');

async function main() {
  const receivers = [];
  for (const line of fs.readFileSync(0, 'utf8').trim().split('\n')) {
    const [store, body, headers] = JSON.parse(line);
    // What a development server does on each reload.
    for (const name of Object.keys(require.cache)) delete require.cache[name];
    const { Receiver } = require('../..');
    const hooks = new Receiver('emissornfe', process.env.WEBHOOK_SECRET, {
      store,
      environment: 'any',
      namespace: `tenant-${receivers.length}`,
    });
    hooks.on('authorized', () => {});
    receivers.push(hooks);
    const { status } = await hooks.handle(Buffer.from(body), headers);
    fs.writeSync(1, `${status} ${fs.readdirSync('/proc/self/fd').length}\n`);
  }
}

main();
