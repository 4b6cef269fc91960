'use strict';

// Stops a worker on SIGTERM and SIGINT. Node calls the program's own listeners by itself.

const log = require('./log.js');
const native = require('./native.js');

/**
 * On Windows SIGINT is Ctrl-C, and SIGBREAK is Ctrl-Break.
 * @type {NodeJS.Signals[]}
 */
const NAMES = process.platform === 'win32' ? ['SIGINT', 'SIGBREAK'] : ['SIGTERM', 'SIGINT'];

/** How long a program has, after its worker stopped, to close its own servers. */
const GRACE_MILLISECONDS = 1000;

/** @param {import('./log.js').Logger} logger */
function listenForSignals(logger) {
  /** @type {NodeJS.Signals | undefined} */
  let received;
  /** @param {NodeJS.Signals} name */
  const listener = (name) => {
    received = name;
    log.write(logger, native.signalLine(name));
  };
  for (const name of NAMES) process.on(name, listener);
  const armed = native.armSecondSignal();
  return {
    wasReceived: () => received !== undefined,
    close() {
      native.disarmSecondSignal(armed);
      for (const name of NAMES) process.off(name, listener);
      if (received) setTimeout(endServers, GRACE_MILLISECONDS, received).unref();
    },
  };
}

/**
 * But for the worker's listener, the signal would have ended a server that has none of its own. It
 * must not go on queueing events that nobody handles.
 * @param {NodeJS.Signals} name
 */
function endServers(name) {
  if (process.listenerCount(name) === 0 && process.getActiveResourcesInfo().includes('TCPServerWrap')) {
    // Node cannot send SIGBREAK.
    process.kill(process.pid, name === 'SIGBREAK' ? 'SIGINT' : name);
  }
}

module.exports = { listenForSignals };
