'use strict';

// Does the steps of the core's worker. Its slots are promises.

// The worker's pauses follow the store's clock, so they do not use the globals that fake timers replace.
const { clearTimeout, setTimeout } = require('node:timers');
const { setImmediate: nextTurn } = require('node:timers/promises');

const convert = require('./convert.js');
const { drive } = require('./host.js');
const native = require('./native.js');
const { passOn } = require('./reports.js');
const { listenForSignals } = require('./signals.js');

/** @import { Host } from './host.js' */

const OPTIONS = ['untilIdle', 'concurrency', 'maxSeconds', 'signal', 'signals'];

/**
 * @param {Host[]} hosts
 * @param {unknown} options
 */
async function runWorker(hosts, options) {
  const given = convert.options(options, OPTIONS);
  const signal = given.signal ?? new AbortController().signal;
  if (!(signal instanceof AbortSignal)) return native.refuseType('signal', 'an AbortSignal');
  const worker = native.createWorker(
    hosts.map((host) => host.engine),
    convert.number(given.concurrency),
    convert.number(given.maxSeconds),
    convert.flag('untilIdle', given.untilIdle),
  );
  const signals = convert.flag('signals', given.signals ?? true) ? listenForSignals(hosts[0].logger) : null;
  try {
    return await doSteps(worker, hosts, () => signal.aborted || !!signals?.wasReceived());
  } finally {
    signals?.close();
  }
}

/**
 * @param {import('./addon.js').WorkerHandle} worker
 * @param {Host[]} hosts
 * @param {() => boolean} shouldStop
 */
async function doSteps(worker, hosts, shouldStop) {
  /** @type {(value?: unknown) => void} */
  let wake = () => {};
  for (;;) {
    const step = native.nextWorkStep(worker, shouldStop());
    switch (step.name) {
      case 'done':
        return step.summary;
      case 'run':
        drive(step.task, hosts[step.receiver]).then(() => wake());
        break;
      case 'store':
        await native.exchange(worker);
        break;
      case 'report':
        passOn(step.report, hosts[step.receiver]);
        break;
      case 'wait': {
        const timer = setTimeout(() => wake(), step.milliseconds);
        await new Promise((resolve) => (wake = resolve));
        clearTimeout(timer);
        // A signal that came during a handler must be heard before the next event is claimed. Signals
        // are read when the event loop polls, which it is sure to do between two turns' ends.
        await nextTurn().then(nextTurn);
      }
    }
  }
}

module.exports = { runWorker };
