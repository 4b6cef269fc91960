'use strict';

// Passes on what the core reports: a line to the logger, and an observation to the observers.

const convert = require('./convert.js');
const { Event } = require('./event.js');
const log = require('./log.js');
const native = require('./native.js');

/** @import { NativeReport, TaskHandle } from './addon.js' */

/**
 * What the user's code threw, by the number under which the core knows it. Each stays until the
 * one report of its delivery or attempt.
 * @type {Map<number, unknown>}
 */
const thrown = new Map();
let lastNumber = 0;

/**
 * @param {TaskHandle} task
 * @param {unknown} error
 */
function reportFailure(task, error) {
  lastNumber = (lastNumber + 1) >>> 0;
  thrown.set(lastNumber, error);
  native.failed(task, convert.failure(error), log.trace(error), lastNumber);
}

/**
 * @param {NativeReport} report
 * @param {import('./host.js').Host} host
 */
function passOn({ line, seen }, { logger, observers }) {
  if (line) log.write(logger, line);
  if (!seen) return;
  const error = thrown.get(seen.thrown ?? -1);
  thrown.delete(seen.thrown ?? -1);
  if (observers.length === 0) return;

  const observation = Object.freeze({
    outcome: seen.outcome,
    provider: seen.provider,
    account: seen.account ?? null,
    event: seen.record ? new Event(convert.INTERNAL, seen.record) : null,
    attempt: seen.attempt ?? null,
    seconds: seen.seconds,
    error: seen.failure ? native.publicError(seen.failure) : (error ?? null),
    dead: seen.dead,
  });
  for (const observer of observers) {
    // It is called at once, and not awaited, so that it holds up nothing.
    (async () => observer(observation))().catch((failure) =>
      log.write(logger, native.failedObserverLine(convert.failure(failure), log.trace(failure))),
    );
  }
}

module.exports = { passOn, reportFailure };
