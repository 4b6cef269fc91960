'use strict';

// Prints how many kB a worker grows by. Takes a store, and how many events warm up and follow.

const assert = require('node:assert/strict');
const fs = require('node:fs');

const { Receiver } = require('../../..');

const kilobytes = () => Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);
const [warmUp, count] = process.argv.slice(3).map(Number);
const options = { store: process.argv[2], environment: 'any', deferred: true };
const hooks = new Receiver('emissornfe', 'whsec_only_for_tests', options);
const resident = [];
let number = 0;

// It measures while the worker runs, since a worker that returns may free what it had piled up.
hooks.on('*', (event) => {
  assert(event.data);
  number++;
  if (number === warmUp || number === warmUp + count) resident.push(kilobytes());
});

hooks.work({ concurrency: 16, untilIdle: true }).then(({ handled }) => {
  assert.equal(handled, warmUp + count);
  const [before, after] = resident;
  console.log(after - before);
});
