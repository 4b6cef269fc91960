'use strict';

// Prints the package's declarations, a line for each member. Its own tests hold them to the code.

const fs = require('node:fs');
const path = require('node:path');

const ts = require('typescript');

const TYPES = path.join(__dirname, '../../bindings/node/types');
const printer = ts.createPrinter({ removeComments: true });

function list(node, file, owner = '') {
  const text = (part) => printer.printNode(ts.EmitHint.Unspecified, part, file).replace(/\s+/g, ' ');
  const isUnion = ts.isTypeAliasDeclaration(node) && ts.isUnionTypeNode(node.type);
  const parts = node.members ?? node.body?.statements ?? (isUnion ? node.type.types : undefined);
  if (!parts || owner) return console.log(owner + text(node));
  console.log(text(node).split(/ [{=] ?/)[0]);
  for (const part of parts) list(part, file, `${node.name.text}: `);
}

for (const name of fs.readdirSync(TYPES).filter((file) => file.endsWith('.d.ts'))) {
  const source = fs.readFileSync(path.join(TYPES, name), 'utf8');
  const file = ts.createSourceFile(name, source, ts.ScriptTarget.Latest);
  for (const node of file.statements) {
    if (!ts.isImportDeclaration(node) && !ts.isExportDeclaration(node)) list(node, file);
  }
}
for (const name of Object.keys(require('../..'))) console.log(`exports ${name}`);
