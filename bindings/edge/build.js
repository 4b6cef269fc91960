'use strict';

// Builds fiscalhook/edge into dist/. Run it through scripts/with-wasm-rust.

const { compile } = require('../node/cargo.js');
const dist = require('./dist.js');
const { link } = require('./link.js');

const OPTIONS = ['--profile', 'edge', '--target', 'wasm32-unknown-unknown'];

// Verifying needs no random bytes, and this target has no source of them.
const env = { ...process.env, CARGO_ENCODED_RUSTFLAGS: '--cfg=getrandom_backend="unsupported"' };
const wasm = compile(__dirname, 'fiscalhook_edge', OPTIONS, env);

// A character for each byte, moved past those that need an escape. Gzipped, this is 8% larger than
// the bytes, and Base64 is 37% larger.
const SHIFT = 35;
const text = Array.from(wasm, (byte) => String.fromCharCode(byte + SHIFT)).join('');

dist.write({
  // workerd compiles no WebAssembly at run time.
  'workerd.mjs': link("import $compiled from './fiscalhook.wasm';"),
  // Other runtimes each import a .wasm file in their own way, and Deno reads one only with a permission.
  'inline.mjs': link(`const text = ${JSON.stringify(text)};
const bytes = new Uint8Array(text.length);
for (let at = 0; at < bytes.length; at++) bytes[at] = text.charCodeAt(at) - ${SHIFT};
const $compiled = new WebAssembly.Module(bytes);`),
  'fiscalhook.wasm': wasm,
});
