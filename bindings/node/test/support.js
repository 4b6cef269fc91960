'use strict';

const { Verifier, testing } = require('fiscalhook');

const SECRET = 'whsec_node_test';
const verifier = new Verifier('emissornfe', SECRET);

/** A signed authorized note. */
const delivery = (options) => testing.delivery('emissornfe', 'nfe.autorizada', SECRET, options);

function verified(options) {
  const { body, headers } = delivery(options);
  return verifier.verify(body, headers, { now: options?.now });
}

module.exports = { SECRET, delivery, verified, verifier };
