'use strict';

// A connection has one transaction and one stack of savepoints, so two calls that overlapped on it
// would commit or undo each other's writes. They take turns instead. A call made from inside
// another's callback cannot wait for that one, so it takes turns with its own siblings.

const { AsyncLocalStorage } = require('node:async_hooks');
const { setImmediate } = require('node:timers/promises');

/** @typedef {{ connection: object, last: Promise<unknown>, open: boolean }} Queue */

/** @type {WeakMap<object, Queue>} */
const outermost = new WeakMap();

/** @type {AsyncLocalStorage<Queue[]>} The queues of the callbacks that we are in, innermost first. */
const enclosing = new AsyncLocalStorage();

/** @param {object} connection */
const newQueue = (connection) => ({ connection, last: Promise.resolve(), open: true });

/**
 * Runs `task` once the calls ahead of it on this connection have ended.
 * @template T
 * @param {object} connection
 * @param {() => Promise<T>} task
 */
function inTurn(connection, task) {
  const queue =
    enclosing.getStore()?.find((queue) => queue.open && queue.connection === connection) ??
    outermost.get(connection) ??
    /** @type {Queue} */ (outermost.set(connection, newQueue(connection)).get(connection));
  const result = queue.last.then(task);
  // The pause lets this caller send its COMMIT first, so that it does not split the next call.
  queue.last = result.catch(() => {}).then(() => setImmediate());
  return result;
}

/**
 * Runs a callback during a turn, and waits for any calls that it made and did not await.
 * @param {object} connection
 * @param {() => unknown} callback
 */
async function withinTurn(connection, callback) {
  const queue = newQueue(connection);
  const stillOpen = enclosing.getStore()?.filter(({ open }) => open) ?? [];
  try {
    await enclosing.run([queue, ...stillOpen], callback);
  } finally {
    queue.open = false;
    await queue.last;
  }
}

module.exports = { inTurn, withinTurn };
