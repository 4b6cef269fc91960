'use strict';

// What the edge takes from the Node package. ../link.js puts this directory's native.js and
// runtime.js under it.

const errors = require('../../node/lib/errors.js');
const { Event } = require('../../node/lib/event.js');
const { AccessKey, Cnpj } = require('../../node/lib/fiscal.js');
const { Verifier } = require('../../node/lib/verifier.js');

module.exports = { ...errors, AccessKey, Cnpj, Event, Verifier };
