'use strict';

const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const { Receiver, Verifier, testing } = require('fiscalhook');

const SECRET = 'whsec_node_test';
const verifier = new Verifier('emissornfe', SECRET);

/** A signed authorized note. */
const delivery = (options) => testing.delivery('emissornfe', 'nfe.autorizada', SECRET, options);

function verified(options) {
  const { body, headers } = delivery(options);
  return verifier.verify(body, headers, { now: options?.now });
}

let directory;

/** The path of a store that does not exist yet. */
function storeFile() {
  if (!directory) {
    directory = fs.mkdtempSync(path.join(os.tmpdir(), 'fiscalhook-'));
    // Windows cannot delete a store that is still open.
    if (process.platform !== 'win32') process.on('exit', () => fs.rmSync(directory, { recursive: true }));
  }
  return path.join(directory, `${randomUUID()}.db`);
}

const SILENT = { info() {}, warn() {}, error() {} };

/** A receiver on a store of its own, and the lines that it has logged. */
function receiver({ secrets = SECRET, ...options } = {}) {
  const logs = [];
  const keep = (line) => logs.push(line);
  const logger = { info: keep, warn: keep, error: keep };
  const settings = { store: storeFile(), environment: 'any', logger, ...options };
  return { hooks: new Receiver('emissornfe', secrets, settings), logs };
}

const send = (hooks, { body, headers } = delivery(), options = {}) => hooks.handle(body, headers, options);

/** A promise that the test resolves. */
function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

module.exports = { SECRET, SILENT, delivery, gate, receiver, send, storeFile, verified, verifier };
