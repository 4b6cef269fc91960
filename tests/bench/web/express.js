'use strict';

// The Express example, with an empty route beside its own.

const { createShop } = require(`${process.cwd()}/shop.js`);

const { WEBHOOK_SECRET: secret, NFE_ENVIRONMENT: environment, DATA_DIR: directory, PORT } = process.env;

createShop({ secret, environment, directory })
  .post('/empty', (_request, response) => response.json({}))
  .listen(Number(PORT), '127.0.0.1');
