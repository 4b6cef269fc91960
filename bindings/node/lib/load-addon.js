'use strict';

// Finds this platform's addon. Each `require` is written out, because the tools that copy an app's
// files for deployment, as in Next.js and Vercel, follow no other kind.

const ownBuild = require('./addon-path.js');

/** @type {Record<string, (() => unknown)[]>} */
const RELEASED = {
  'linux-x64': [() => require('../fiscalhook.linux-x64.node'), () => require('../fiscalhook.linux-x64-musl.node')],
  'linux-arm64': [
    () => require('../fiscalhook.linux-arm64.node'),
    () => require('../fiscalhook.linux-arm64-musl.node'),
  ],
  'win32-x64': [() => require('../fiscalhook.win32-x64.node')],
  'darwin-arm64': [() => require('../fiscalhook.darwin-arm64.node')],
  'darwin-x64': [() => require('../fiscalhook.darwin-x64.node')],
};

/** @returns {unknown} */
module.exports = function loadAddon() {
  const platform = `${process.platform}-${process.arch}`;
  const errors = [];
  // An addon for the other C library fails to load, so there is no need to ask which one this is.
  for (const load of RELEASED[platform] ?? [() => require(ownBuild)]) {
    try {
      return load();
    } catch (error) {
      errors.push(error);
    }
  }
  throw new Error(
    `fiscalhook could not load ${ownBuild}. Install a tarball that has ${platform}, or install from the git ` +
      'repository with Rust present and install scripts allowed. With a bundler, mark fiscalhook as external.',
    { cause: errors.length === 1 ? errors[0] : new AggregateError(errors) },
  );
};
