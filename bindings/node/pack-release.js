'use strict';

// Packs the library with every platform's addon, so that it installs anywhere with nothing else.
// Usage: node pack-release.js DESTINATION fiscalhook.linux-x64.node...

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const edge = require('../edge/dist.js');

const ROOT = path.join(__dirname, '../..');
const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const [destination, ...addons] = process.argv.slice(2).map((argument) => path.resolve(argument));
if (!edge.isBuilt()) throw new Error('fiscalhook/edge is not built: run `make build-edge`');

const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'fiscalhook-'));
for (const name of ['LICENSE', 'README.md', ...manifest.files]) {
  if (!name.endsWith('.node')) fs.cpSync(path.join(ROOT, name), path.join(stage, name), { recursive: true });
}
for (const addon of addons) fs.copyFileSync(addon, path.join(stage, 'bindings/node', path.basename(addon)));
// Its only script compiles the addon. Trusted publishing requires the repository that the workflow runs in.
const { GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && { type: 'git', url: `git+https://github.com/${GITHUB_REPOSITORY}.git` };
const released = { ...manifest, scripts: undefined, repository };
fs.writeFileSync(path.join(stage, 'package.json'), JSON.stringify(released, null, 2));
execFileSync('npm', ['pack', '--silent', '--pack-destination', destination], { cwd: stage });
fs.rmSync(stage, { recursive: true });
