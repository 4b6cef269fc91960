'use strict';

const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const { Receiver } = require('../..');

const { env } = process;
const hooks = new Receiver('emissornfe', env.WEBHOOK_SECRET, {
  store: env.STORE,
  environment: 'any',
  namespace: env.NAMESPACE,
  lease: Number(env.LEASE),
  deferred: env.DEFERRED === '1',
});

const told = (name) => fs.existsSync(path.join(env.CONTROL, name));

function record(step, event) {
  fs.appendFileSync(path.join(env.CONTROL, 'journal'), `${JSON.stringify([step, event.id])}\n`);
}

hooks.on('authorized', async (event) => {
  record('start', event);
  while (told('hold')) await sleep(10);
  if (told('fail')) throw new Error(`failed on ${event.ref}`);
  if (told('peek')) {
    const database = require('better-sqlite3')(env.STORE);
    database.prepare('SELECT count(*) FROM fiscalhook_events').all();
    database.close();
  }
  record('end', event);
});

if (process.argv[2] === 'work') {
  hooks.work();
} else {
  http.createServer(hooks.express()).listen(Number(env.PORT), '127.0.0.1');
}
