'use strict';

// Prints the package's declarations, a line for each member. Its own tests hold them to the code.

const fs = require('node:fs');
const path = require('node:path');

const ts = require('typescript');

const TYPES = path.join(__dirname, '../../bindings/node/types');
const printer = ts.createPrinter({ removeComments: true });

function list(node, file, print, owner = '') {
  const text = (part) => printer.printNode(ts.EmitHint.Unspecified, part, file).replace(/\s+/g, ' ');
  const isUnion = ts.isTypeAliasDeclaration(node) && ts.isUnionTypeNode(node.type);
  const parts = node.members ?? node.body?.statements ?? (isUnion ? node.type.types : undefined);
  if (!parts || owner) return print(owner + text(node));
  print(text(node).split(/ [{=] ?/)[0]);
  for (const part of parts) list(part, file, print, `${node.name.text}: `);
}

function declarations(name) {
  const file = ts.createSourceFile(name, fs.readFileSync(path.join(TYPES, name), 'utf8'), ts.ScriptTarget.Latest);
  const own = file.statements.filter((node) => !ts.isImportDeclaration(node) && !ts.isExportDeclaration(node));
  return own.map((node) => [node, file]);
}

const names = fs.readdirSync(TYPES).filter((name) => name.endsWith('.d.ts'));
for (const [node, file] of names.flatMap(declarations)) list(node, file, console.log);
for (const name of Object.keys(require('../..'))) console.log(`exports ${name}`);

const printEdge = (line) => console.log(`edge: ${line}`);
for (const [node, file] of declarations('edge.d.mts')) list(node, file, printEdge);
import('fiscalhook/edge').then((edge) => Object.keys(edge).forEach((name) => printEdge(`exports ${name}`)));
