'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['build/', '**/dist/', 'target/', '**/vendor/', '**/.venv/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // The package's Event is not the web's.
      'no-redeclare': ['error', { builtinGlobals: false }],
    },
  },
  {
    files: ['**/*.js'],
    languageOptions: { sourceType: 'commonjs' },
    rules: { strict: ['error', 'global'] },
  },
  {
    // What goes into fiscalhook/edge. Its build refuses a `require` of Node's modules.
    files: [
      'bindings/edge/lib/*.js',
      'bindings/node/lib/{convert,errors,event,fields,fiscal,headers,note,record,verifier}.js',
    ],
    rules: { 'no-restricted-globals': ['error', 'Buffer', 'global', 'process', 'setImmediate'] },
  },
];
