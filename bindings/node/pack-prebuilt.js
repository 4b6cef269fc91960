'use strict';

// Packs for a registry: each addon in a package of its own, and the library with all of them as
// optional dependencies, of which npm installs the one that fits.
// Usage: node pack-prebuilt.js DESTINATION fiscalhook.linux-x64.node...

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '../..');
const library = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const [destination, ...addons] = process.argv.slice(2).map((argument) => path.resolve(argument));

/**
 * @param {object} manifest
 * @param {Record<string, string>} files The source of each path in the package.
 */
function pack(manifest, files) {
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'fiscalhook-'));
  for (const [name, source] of Object.entries({ LICENSE: 'LICENSE', ...files })) {
    fs.cpSync(path.resolve(ROOT, source), path.join(stage, name), { recursive: true });
  }
  fs.writeFileSync(path.join(stage, 'package.json'), JSON.stringify(manifest, null, 2));
  execFileSync('npm', ['pack', '--silent', '--pack-destination', destination], { cwd: stage });
  fs.rmSync(stage, { recursive: true });
}

const { version, license } = library;
const optionalDependencies = Object.fromEntries(
  addons.map((addon) => {
    const [platform, arch] = path.basename(addon).split('.')[1].split('-');
    const name = `fiscalhook-${platform}-${arch}`;
    const fits = { os: [platform], cpu: [arch], libc: platform === 'linux' ? ['glibc'] : undefined };
    pack({ name, version, license, main: 'addon.node', ...fits }, { 'addon.node': addon });
    return [name, version];
  }),
);
const files = ['README.md', 'bindings/node/lib', 'bindings/node/types'];
pack(
  { ...library, files, optionalDependencies, scripts: undefined },
  Object.fromEntries(files.map((file) => [file, file])),
);
