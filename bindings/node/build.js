'use strict';

// Compiles the addon and puts it where lib/native.js looks. npm runs this for a git install.

const { explainIfMissing } = require('../edge/dist.js');
const { compile, writeIfChanged } = require('./cargo.js');
const addon = require('./lib/addon-path.js');

const profile = process.env.FISCALHOOK_PROFILE ?? 'release';
writeIfChanged(addon, compile(__dirname, 'fiscalhook_node', ['--profile', profile]));
// It needs Rust's WebAssembly target, which a git install does not ask for.
explainIfMissing();
