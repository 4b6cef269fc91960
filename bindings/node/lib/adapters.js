'use strict';

// Gets the raw body out of each framework, and the reply back in.

const { isRaw } = require('./convert.js');

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Readable } from 'node:stream' */
/** @import { FastifyInstance } from 'fastify' */

/** @typedef {{ status: number, headers: Record<string, string>, body: string }} Reply */
/** @typedef {AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>} Chunks */

/**
 * @typedef {object} Route
 * @property {(bytes: number) => Promise<Reply> | null} sizeRefusal
 * @property {(body: unknown, headers: unknown, request: unknown[]) => Promise<Reply>} receive
 */

/**
 * Reads a body and hands it on, or refuses it as soon as it is known to be too large.
 * @param {Route} route
 * @param {Chunks} chunks
 * @param {unknown} declaredSize
 * @param {(body: Buffer) => Promise<Reply>} receive
 */
async function read(route, chunks, declaredSize, receive) {
  let refusal = route.sizeRefusal(Number(declaredSize));
  if (refusal) return refusal;
  const parts = [];
  let size = 0;
  for await (const chunk of chunks) {
    const part = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    refusal = route.sizeRefusal((size += part.length));
    if (refusal) return refusal;
    parts.push(part);
  }
  return receive(Buffer.concat(parts));
}

/**
 * @param {Route} route
 * @param {Readable} stream
 * @param {{ headers: IncomingMessage['headers'], body?: unknown, rawBody?: unknown }} request
 */
async function answerStream(route, stream, request) {
  /** @param {unknown} body */
  const receive = (body) => route.receive(body, request.headers, [request]);
  // A parser ran first. It may have kept the bytes, and waiting for them again would hang.
  if (stream.readableDidRead) return receive([request.rawBody, request.body].find(isRaw));
  try {
    const chunks = stream.readableEnded ? [] : stream.iterator({ destroyOnReturn: false });
    return await read(route, chunks, request.headers['content-length'], receive);
  } finally {
    // The rest of a refused body is thrown away, so that its sender gets to read the reply.
    stream.resume();
  }
}

/** @param {Route} route */
function express(route) {
  /**
   * @param {IncomingMessage} request
   * @param {ServerResponse} response
   * @param {(error: unknown) => void} [next] Absent under `node:http`.
   */
  return (request, response, next) => {
    answerStream(route, request, request)
      .then(({ status, headers, body }) => response.writeHead(status, headers).end(body))
      // The sender hung up, or something else has answered. Unhandled, it would end the process.
      .catch((error) => (next ? next(error) : response.destroy()));
  };
}

/**
 * @param {Route} route
 * @param {string} path
 */
function fastify(route, path) {
  /** @param {FastifyInstance} scope A plugin has its own, so the app keeps its parsers. */
  return async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, payload, done) => done(null, payload));
    scope.post(path, async (request, reply) => {
      const stream = /** @type {Readable | undefined} */ (request.body) ?? request.raw;
      const { status, headers, body } = await answerStream(route, stream, request);
      return reply.code(status).headers(headers).send(body);
    });
  };
}

/** @param {Route} route */
function fetch(route) {
  /**
   * @param {Request} request
   * @param {unknown[]} context Whatever else the framework passes, such as a route's parameters.
   */
  return async (request, ...context) => {
    /** @param {unknown} body */
    const receive = (body) => route.receive(body, request.headers, [request, ...context]);
    const { status, headers, body } = await (request.bodyUsed || request.body?.locked
      ? receive(undefined)
      : read(route, request.body ?? [], request.headers.get('content-length'), receive));
    return new Response(body, { status, headers });
  };
}

module.exports = { express, fastify, fetch };
