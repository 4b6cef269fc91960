'use strict';

// Every provider at `/<provider>`, behind the adapter that the argument names.

const { Readable } = require('node:stream');

const express = require('express');
const fastify = require('fastify');

const { Receiver } = require('../..');

const { env } = process;
const [adapter, port] = [process.argv[2], Number(env.PORT)];
const app = adapter === 'fastify' ? fastify() : express();

function overFetch(handler) {
  return async (request, response) => {
    const options = { method: 'POST', headers: request.headers, body: Readable.toWeb(request) };
    const reply = await handler(new Request('http://localhost/', { ...options, duplex: 'half' }));
    response.status(reply.status).send(await reply.text());
  };
}

for (const provider of env.PROVIDERS.split(' ')) {
  const hooks = new Receiver(provider, env.WEBHOOK_SECRET, {
    store: 'hooks.db',
    environment: 'homologation',
    deferred: env.DEFERRED === '1',
    header: provider === 'plugnotas' ? 'X-Chave' : undefined,
    logger: console,
  });
  hooks.on('*', (event) => console.log(`${event}`));
  if (adapter === 'fastify') app.register(hooks.fastify(`/${provider}`));
  else app.post(`/${provider}`, adapter === 'fetch' ? overFetch(hooks.fetch()) : hooks.express());
}

if (adapter === 'fastify') app.listen({ port, host: '127.0.0.1' });
else app.listen(port, '127.0.0.1');
