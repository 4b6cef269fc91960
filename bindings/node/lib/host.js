'use strict';

// Does the steps that the core asks for: it calls the user's code or the store, reports, or sleeps.

const { setTimeout: sleep } = require('node:timers/promises');

const convert = require('./convert.js');
const { Event } = require('./event.js');
const native = require('./native.js');
const { passOn, reportFailure } = require('./reports.js');
const { isRetryLater } = require('./retry-later.js');

/** @import { EngineHandle, TaskHandle, UserStep } from './addon.js' */

/**
 * @typedef {object} Host
 * @property {EngineHandle} engine
 * @property {import('./log.js').Logger} logger
 * @property {Function[]} handlers
 * @property {Function[]} observers
 * @property {Function | null} findSecrets
 * @property {Function | null} findEnvironment
 * @property {() => unknown} [findAccount]
 */

/**
 * Drives one delivery or one attempt to its end, and returns its reply, if it has one.
 * @param {TaskHandle} task
 * @param {Host} host
 */
async function drive(task, host) {
  for (;;) {
    const step = native.nextStep(task);
    switch (step.name) {
      case 'done':
        return step.reply && { ...step.reply, headers: Object.fromEntries(step.reply.headers) };
      case 'store':
        await native.callStore(task);
        break;
      case 'sleep':
        await sleep(step.milliseconds);
        break;
      case 'report':
        passOn(step.report, host);
        break;
      default:
        try {
          await callUser(task, step, host);
        } catch (error) {
          if (isRetryLater(error)) native.putOff(task, error.seconds);
          else reportFailure(task, error);
        }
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
    const account = (await findAccount?.()) ?? '';
    native.foundAccount(task, typeof account === 'string' ? account : undefined);
  } else if (step.name === 'secrets') {
    const found = await findSecrets?.(step.account);
    native.foundSecrets(task, convert.unlessRefused(() => convert.secrets(found)));
  } else if (step.name === 'environment') {
    native.foundEnvironment(task, convert.name(await findEnvironment?.(step.account)));
  } else {
    const event = new Event(convert.INTERNAL, step.record);
    for (const route of step.routes) await handlers[route].call(undefined, event);
    native.handled(task);
  }
}

module.exports = { drive };
