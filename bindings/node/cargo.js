'use strict';

// What the builds of the addon and of fiscalhook/edge share.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

/**
 * Builds a crate and returns its library's bytes, or ends the process.
 * @param {string} directory
 * @param {string} library
 * @param {string[]} options
 */
function compile(directory, library, options, env = process.env) {
  const cargo = spawnSync('cargo', ['build', '--locked', ...options, '--message-format', 'json-render-diagnostics'], {
    cwd: directory,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: Infinity,
  });
  if (cargo.error) {
    console.error(`Building fiscalhook needs Rust, and cargo did not run: ${cargo.error.message}`);
  }
  if (cargo.status !== 0) process.exit(1);

  const messages = cargo.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const artifact = messages.find((message) => message.target?.name === library);
  return fs.readFileSync(artifact.filenames[0]);
}

/**
 * An unchanged file keeps its time, for make. A rename spares a process that has the old one open.
 * @param {string} file
 * @param {Buffer} bytes
 */
function writeIfChanged(file, bytes) {
  if (fs.existsSync(file) && bytes.equals(fs.readFileSync(file))) return;
  fs.writeFileSync(`${file}.new`, bytes);
  fs.renameSync(`${file}.new`, file);
}

module.exports = { compile, writeIfChanged };
