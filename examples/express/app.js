'use strict';

const { createShop } = require('./shop.js');

const { WEBHOOK_SECRET, NFE_ENVIRONMENT, DATA_DIR = 'data', PORT = 3000 } = process.env;

const app = createShop({ secret: WEBHOOK_SECRET, environment: NFE_ENVIRONMENT, directory: DATA_DIR });
const server = app.listen(Number(PORT), '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
