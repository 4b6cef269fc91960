'use strict';

// A thread that races library-suite.js. It says when it holds an event's transaction, and keeps that
// open for a while. A synchronous driver could not do so on the test's own thread.

const { parentPort, workerData } = require('node:worker_threads');

const { Event } = require('fiscalhook');

const { open } = require('../libraries.js');

const opened = open(workerData);

parentPort.on('message', async ({ event, fails }) => {
  const after = () => {
    parentPort.postMessage('holding');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
    if (fails) throw new Error('the rival failed');
  };
  await (await opened).effect(Event.fromTrusted(event), 'rival', { after }).catch((error) => {
    if (!fails) throw error;
  });
});
