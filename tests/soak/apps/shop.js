'use strict';

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const Database = require('better-sqlite3');

const { Receiver, firstTime, work } = require('../../..');

const { env } = process;
const shop = new Database('shop.db');
shop.pragma('synchronous = OFF');

function failOnce(event, moment) {
  if (event.data.falha === moment && fs.mkdirSync(`failed/${event.data.caso}`, { recursive: true })) {
    throw new Error('an injected failure');
  }
}

const write = shop.transaction((event, started) => {
  const run = [event.data.caso, Number(event.stale), event.ref, started, process.hrtime.bigint()];
  shop.prepare('INSERT INTO runs VALUES (?, ?, ?, ?, ?)').run(run);
  if (!event.stale) {
    firstTime(shop, event, { scope: 'soak', per: event.provider === 'asaas' ? 'state' : 'event' }, () => {
      shop.prepare('INSERT INTO effects VALUES (?)').run(event.data.caso);
    });
    shop.prepare('REPLACE INTO notes VALUES (?, ?)').run(event.ref, event.kind);
  }
  failOnce(event, 'before');
});

async function handle(event) {
  const started = process.hrtime.bigint();
  if (event.data.bifurca) spawn('true');
  await sleep(2);
  write.immediate(event, started);
  failOnce(event, 'after');
}

const PROVIDERS = ['emissornfe', 'focusnfe', 'asaas'];
const receivers = PROVIDERS.map((provider) =>
  new Receiver(provider, env[`SECRETS_${provider}`].split('\n'), {
    store: env.STORE,
    environment: 'homologation',
    lease: Number(env.LEASE),
    deferred: env.DEFERRED === '1',
  }).on('*', handle, { includeStale: true }),
);

if (process.argv[2] === 'work') {
  work(receivers, { concurrency: 16 });
} else {
  const routes = receivers.map((hooks) => hooks.express());
  const route = (request, response) => routes[PROVIDERS.indexOf(request.url.slice(1))](request, response);
  http.createServer(route).listen(Number(env.PORT), '127.0.0.1');
}
