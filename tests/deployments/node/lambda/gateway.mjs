// Stands in for API Gateway: it gives each request to handler.mjs as an event of one payload version.

import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

import { handler } from './handler.mjs';

const [version, encoding] = process.argv.slice(2);

const PAYLOADS = {
  // Names keep their letter case, and a repeated header has its last value.
  '1.0'({ method, url, rawHeaders }, body) {
    const pairs = rawHeaders.flatMap((name, at) => (at % 2 ? [] : [[name, rawHeaders[at + 1]]]));
    return { httpMethod: method, path: url, headers: Object.fromEntries(pairs), body: body || null };
  },
  // Names are in lower case, a repeated header is joined by commas, and an empty body is left out.
  '2.0'({ method, url, headersDistinct }, body) {
    const headers = Object.fromEntries(Object.entries(headersDistinct).map(([name, all]) => [name, all.join()]));
    return { rawPath: url, requestContext: { http: { method } }, headers, body: body || undefined };
  },
};

createServer(async (request, response) => {
  const body = (await buffer(request)).toString(encoding);
  const event = { version, isBase64Encoded: encoding === 'base64', ...PAYLOADS[version](request, body) };
  const result = JSON.parse(JSON.stringify(await handler(JSON.parse(JSON.stringify(event)))));
  response.writeHead(result.statusCode, result.headers).end(result.body);
}).listen(process.env.PORT, '127.0.0.1');
