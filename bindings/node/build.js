'use strict';

// Compiles the addon and puts it where lib/native.js looks. npm runs this for a git install.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

const addon = require('./lib/addon-path.js');

const profile = process.env.FISCALHOOK_PROFILE ?? 'release';
const cargo = spawnSync(
  'cargo',
  ['build', '--locked', '--profile', profile, '--message-format', 'json-render-diagnostics'],
  { cwd: __dirname, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: Infinity },
);
if (cargo.error) {
  console.error(`Building fiscalhook needs Rust, and cargo did not run: ${cargo.error.message}`);
}
if (cargo.status !== 0) process.exit(1);

const messages = cargo.stdout
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const artifact = messages.find((message) => message.target?.name === 'fiscalhook_node');
const library = fs.readFileSync(artifact.filenames[0]);

// An unchanged addon keeps its time, for make. A rename spares a process that has the old one open.
if (!fs.existsSync(addon) || !library.equals(fs.readFileSync(addon))) {
  fs.writeFileSync(`${addon}.new`, library);
  fs.renameSync(`${addon}.new`, addon);
}
