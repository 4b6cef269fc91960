'use strict';

// Takes the code out of the manual's pages for Node.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');

const fiscalhook = require('fiscalhook');

const DOCS = path.join(__dirname, '../../../docs');
const AsyncFunction = (async () => {}).constructor;

const SNIPPETS = fs
  .readdirSync(DOCS)
  .filter((page) => page.startsWith('node'))
  .flatMap((page) => fs.readFileSync(path.join(DOCS, page), 'utf8').match(/(?<=^```js\n)[^]*?(?=^```)/gm) ?? []);

/** The one snippet that holds this text. */
function snippet(text) {
  const found = SNIPPETS.filter((code) => code.includes(text));
  assert.equal(found.length, 1, text);
  return found[0];
}

/** Runs code that sees the package's names, and those given. */
function runSnippet(code, given) {
  const names = { ...fiscalhook, ...given };
  return new AsyncFunction(...Object.keys(names), code)(...Object.values(names));
}

module.exports = { SNIPPETS, runSnippet, snippet };
