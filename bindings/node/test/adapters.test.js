'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { test } = require('node:test');
const { gzipSync } = require('node:zlib');

const { createAdaptorServer } = require('@hono/node-server');
const express5 = require('express');
const express4 = require('express4');
const fastify = require('fastify');
const { Hono } = require('hono');

const { SECRET, delivery, receiver } = require('./support.js');

const lastSegment = (request) => request.url.split('/').pop();

function onExpress(express, ...ahead) {
  return (hooks, options) =>
    http.createServer(express().post('/:shop', ...ahead, hooks.express(options)));
}

function onHono(...ahead) {
  return (hooks, options) => {
    const answer = hooks.fetch(options);
    return createAdaptorServer(new Hono().post('/:shop', ...ahead, (c) => answer(c.req.raw)));
  };
}

const SERVERS = {
  'Express 4': onExpress(express4),
  'Express 5': onExpress(express5),
  'node:http': (hooks, options) => http.createServer(hooks.express(options)),
  Hono: onHono(),
  async Fastify(hooks, options) {
    const app = fastify();
    await app.register(hooks.fastify('/:shop', options)).ready();
    return app.server;
  },
};

/** Serves a receiver. `post` gives a reply's status and outcome, and `open` an unfinished request. */
async function serve(t, make, settings = {}, options = undefined) {
  const [{ hooks, logs }, events] = [receiver(settings), []];
  hooks.on('*', (event) => events.push(event));
  const server = await make(hooks, options);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/shop-1`;
  const open = (headers) => http.request(url, { method: 'POST', headers }).on('error', () => {});
  const post = async (sent) => {
    const response = await fetch(url, { method: 'POST', ...sent });
    return [response.status, (await response.json()).outcome];
  };
  return { events, logs, open, post, server };
}

for (const [name, make] of Object.entries(SERVERS)) {
  test(`${name}: the handler gets the bytes that were signed`, async (t) => {
    const { events, post } = await serve(t, make);
    const sent = delivery({ data: { ref: 'ação/1', padding: 'ç'.repeat(600_000) } });
    assert.deepEqual(await post(sent), [200, 'handled']);
    assert.deepEqual(await post(sent), [200, 'duplicate']);
    assert.deepEqual(await post({ ...sent, body: `${sent.body} ` }), [401, 'signature_mismatch']);
    assert.deepEqual(await post({}), [401, 'missing_signature']);
    assert.deepEqual(events.length === 1 && events[0].body, sent.body);
  });

  test(`${name}: a body that was lost, encoded or compressed is not blamed on the secret`, async (t) => {
    const [{ logs, post }, { body, headers }] = [await serve(t, make), delivery()];
    for (const [sent, cause] of [
      [{ headers }, /body is missing/],
      [{ headers, body: body.toString('base64') }, /in base64/],
      [{ headers: { ...headers, 'Content-Encoding': 'gzip' }, body: gzipSync(body) }, /compressed/],
    ]) {
      assert.deepEqual(await post(sent), [401, 'signature_mismatch']);
      assert.match(logs.at(-1), cause);
    }
    assert.doesNotMatch(logs.join(), /secret/);
  });

  test(`${name}: a large body is refused before it ends`, async (t) => {
    const { open } = await serve(t, make, { maxBody: 1000 });
    for (const [headers, start] of [
      [{ 'Content-Length': 10 ** 10 }, '{'],
      [{ 'Transfer-Encoding': 'chunked' }, ' '.repeat(1001)],
    ]) {
      const request = open({ 'Content-Type': 'application/json', ...headers });
      request.write(start);
      assert.equal((await once(request, 'response'))[0].statusCode, 413);
      request.destroy();
    }
  });

  test(`${name}: the account comes from the request`, async (t) => {
    const { events, post } = await serve(t, make, { secrets: () => SECRET }, { account: lastSegment });
    assert.deepEqual(await post(delivery()), [200, 'handled']);
    assert.equal(events[0].account, 'shop-1');
  });

  test(`${name}: a sender that hangs up does no harm`, async (t) => {
    t.mock.method(console, 'error', () => {});
    const { open, post, server } = await serve(t, make);
    const request = open({ 'Content-Type': 'application/json', 'Content-Length': 100 });
    request.write('{');
    const [, response] = await once(server, 'request');
    request.destroy();
    await once(response, 'close');
    assert.deepEqual(await post(delivery()), [200, 'handled']);
  });
}

for (const express of [express4, express5]) {
  const keep = (request, _response, bytes) => (request.rawBody = bytes);
  const parsers = {
    'raw()': express.raw({ type: '*/*' }),
    'json() that keeps rawBody': express.json({ verify: keep }),
    'a form parser': express.urlencoded({ extended: false }),
  };
  for (const [name, parser] of Object.entries(parsers)) {
    test(`Express ${express === express4 ? 4 : 5}: ${name} ahead of the route works`, async (t) => {
      const { post } = await serve(t, onExpress(express, parser));
      assert.deepEqual(await post(delivery()), [200, 'handled']);
    });
  }
}

for (const [name, make] of Object.entries({
  'Express 4': onExpress(express4, express4.json()),
  'Express 5': onExpress(express5, express5.json()),
  'Express 5, as a form': onExpress(express5, express5.urlencoded({ type: '*/*' })),
  Hono: onHono((c, next) => c.req.json().then(next)),
})) {
  test(`${name}: a parser that used the body up fails at once, naming the fix`, async (t) => {
    const { logs, post } = await serve(t, make);
    assert.deepEqual(await post(delivery()), [500, 'body_not_raw']);
    assert.match(logs[0], /ahead of any parser/);
  });
}

test("Fastify: the app's other routes keep their JSON parser", async () => {
  const app = fastify().register(receiver().hooks.fastify('/hooks'));
  app.post('/echo', (request) => request.body.word);
  assert.equal((await app.inject().post('/echo').body({ word: 'olá' })).body, 'olá');
});
