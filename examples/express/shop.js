'use strict';

// Keeps each order's invoice status right, from the webhooks of any of these providers.

const fs = require('node:fs');
const path = require('node:path');

const express = require('express');
const { Receiver } = require('fiscalhook');

const { Orders } = require('./orders.js');

function createShop({ secret, environment, directory }) {
  fs.mkdirSync(directory, { recursive: true });
  const orders = new Orders(path.join(directory, 'orders'));
  const app = express();

  // They share a secret only to keep this short. Keep the provider that you use, or give each its own.
  for (const provider of ['emissornfe', 'emitza', 'focusnfe', 'nfeio']) {
    const hooks = new Receiver(provider, secret, {
      store: path.join(directory, 'hooks.db'),
      environment,
    });
    hooks.on('*', ({ ref, kind, note, version }) => {
      // Only an event that changes a note's state has a version.
      if (ref === null || version === null) return;
      orders.update({ ref, status: kind, accessKey: note.accessKey, version });
    });
    // The signature covers the bytes as they arrived, so this goes ahead of express.json().
    app.post(`/hooks/${provider}`, hooks.express());
  }

  app.get('/orders/:ref', (req, res) => {
    const order = orders.get(req.params.ref);
    if (!order) return res.status(404).json({ error: 'not_found' });
    res.json({ ref: order.ref, status: order.status, accessKey: order.accessKey });
  });
  return app;
}

module.exports = { createShop };
