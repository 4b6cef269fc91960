'use strict';

const express = require('express');
const { FiscalhookError, Verifier } = require('fiscalhook');

const app = express();

// The signature covers the bytes as they arrived, so no JSON parser may run ahead of these routes.
const rawBody = express.raw({ type: () => true, limit: '4mb' });

for (const provider of ['emissornfe', 'emitza']) {
  const verifier = new Verifier(provider, process.env.WEBHOOK_SECRET);

  app.post(`/hooks/${provider}`, rawBody, (req, res) => {
    // Express leaves req.body unset when a request has none.
    const event = verifier.verify(req.body ?? '', req.headers);

    // Do your work here, before answering: after a 2xx the platform does not send the event again.
    const accessKey = event.note?.accessKey ?? null;
    res.json({ id: event.id, kind: event.kind, ref: event.ref, accessKey });
  });
}

app.use((error, req, res, next) => {
  if (error instanceof FiscalhookError) {
    console.warn(`${error.code}: ${error.message}`);
    res.status(error.httpStatus).json({ error: error.code });
  } else if (error.type === 'entity.too.large') {
    res.status(413).json({ error: 'body_too_large' });
  } else {
    next(error);
  }
});

const server = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
