'use strict';

// Joins lib/index.js and the files that it requires, most of them Node's, into one ES module.
// Each must require only by relative path, with no cycle, and end by setting `module.exports`.

const fs = require('node:fs');
const path = require('node:path');

const LIB = path.join(__dirname, 'lib');
/** Node's files of these names are replaced by those in lib/. */
const REPLACED = ['native.js', 'runtime.js'];

/** @param {string} prelude Code that defines `$compiled`, which is what lib/compiled.js stands for. */
function link(prelude) {
  const variables = new Map([[path.join(LIB, 'compiled.js'), '$compiled']]);
  const parts = ['// Made by bindings/edge/build.js.', prelude];

  /** @type {(file: string) => string} Returns the variable that holds the file's exports. */
  function include(file) {
    const known = variables.get(file);
    if (known) return known;
    const source = fs.readFileSync(file, 'utf8').replace(/\brequire\('(.*?)'\)/g, (_, target) => {
      if (!target.startsWith('.')) throw new Error(`${file} requires ${target}, which the edge does not have`);
      const name = path.basename(target);
      return include(REPLACED.includes(name) ? path.join(LIB, name) : path.resolve(file, '..', target));
    });
    const variable = `$${path.basename(file, '.js').replaceAll('-', '_')}`;
    variables.set(file, variable);
    parts.push(`const ${variable} = (() => {\n${source.replace(/^module\.exports =/m, 'return')}})();`);
    return variable;
  }

  const entry = include(path.join(LIB, 'index.js'));
  return [...parts, `export default ${entry};\n`].join('\n\n');
}

module.exports = { link };
