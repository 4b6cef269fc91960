'use strict';

// The built files of fiscalhook/edge. package.json chooses between the two modules.

const fs = require('node:fs');
const path = require('node:path');

const { writeIfChanged } = require('../node/cargo.js');

const DIST = path.join(__dirname, 'dist');

const MISSING =
  'fiscalhook/edge was not built, because installing from git compiles no WebAssembly. ' +
  "Install a release's tarball, or the one that `make dist-node` builds in a checkout.";

/** @param {Record<string, string | Buffer>} files */
function write(files) {
  fs.mkdirSync(DIST, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeIfChanged(path.join(DIST, name), Buffer.from(content));
}

function isBuilt() {
  return fs.existsSync(path.join(DIST, 'fiscalhook.wasm'));
}

/** Without the WebAssembly, importing fiscalhook/edge then says why it fails. */
function explainIfMissing() {
  const source = `throw new Error(${JSON.stringify(MISSING)});\nexport default {};\n`;
  if (!isBuilt()) write({ 'workerd.mjs': source, 'inline.mjs': source });
}

module.exports = { explainIfMissing, isBuilt, write };
