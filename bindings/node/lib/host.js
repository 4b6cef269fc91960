'use strict';

// Does the steps that the core asks for: it calls the user's code or the store, logs, or sleeps.

const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');

const convert = require('./convert.js');
const { Event } = require('./event.js');
const log = require('./log.js');
const native = require('./native.js');

/** @import { TaskHandle, UserStep } from './addon.js' */

/**
 * @typedef {object} Host
 * @property {import('./log.js').Logger} logger
 * @property {Function[]} handlers
 * @property {Function | null} findSecrets
 * @property {Function | null} findEnvironment
 * @property {() => unknown} [findAccount]
 * @property {() => boolean} [shouldStop] Only a worker has it.
 */

/** Signals are read when the event loop polls, which it is sure to do between two turns' ends. */
const hearSignals = () => nextTurn().then(nextTurn);

/**
 * Drives one delivery or one worker to its end, and returns its reply, if it has one.
 * @param {TaskHandle} task
 * @param {Host} host
 */
async function drive(task, host) {
  for (;;) {
    const step = native.nextStep(task, host.shouldStop?.() ?? false);
    switch (step.name) {
      case 'done':
        return step.reply && { ...step.reply, headers: Object.fromEntries(step.reply.headers) };
      case 'store':
        await native.callStore(task);
        break;
      case 'sleep':
        await sleep(step.milliseconds);
        break;
      case 'observe':
        if (step.line) log.write(host.logger, step.line);
        break;
      default:
        try {
          await callUser(task, step, host);
        } catch (error) {
          native.failed(task, convert.failure(error), log.trace(error));
        }
        // A signal that came during a handler must be heard before the next event is claimed.
        if (host.shouldStop) await hearSignals();
    }
  }
}

/**
 * @param {TaskHandle} task
 * @param {UserStep} step
 * @param {Host} host
 */
async function callUser(task, step, { handlers, findAccount, findSecrets, findEnvironment }) {
  if (step.name === 'account') {
    native.foundAccount(task, convert.optionalText('account', await findAccount?.()));
  } else if (step.name === 'secrets') {
    native.foundSecrets(task, convert.secrets(await findSecrets?.(step.account)));
  } else if (step.name === 'environment') {
    native.foundEnvironment(task, convert.name(await findEnvironment?.(step.account)));
  } else {
    const event = new Event(convert.INTERNAL, step.record);
    for (const route of step.routes) await handlers[route].call(undefined, event);
    native.handled(task);
  }
}

module.exports = { drive };
