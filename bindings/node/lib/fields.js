'use strict';

// The fields of events and notes: how they are defined, turned into JSON and printed.

const { inspect, isUint8Array, utf8Text } = require('./runtime.js');

/** @import { InspectOptionsStylized } from 'node:util' */
/** @typedef {(depth: number | null, options: InspectOptionsStylized) => string} Inspect */

/** `util.inspect.custom`, which the other runtimes' consoles know too. */
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/**
 * An own, enumerable getter. This old way to define one takes a quarter less time than `defineProperty`.
 * @template T
 * @param {T} target
 * @param {string} name
 * @param {(this: T) => unknown} get The same function for every instance, so that they share one shape.
 */
function addGetter(target, name, get) {
  Object(target).__defineGetter__(name, get);
}

/**
 * The fields as fresh JSON values.
 * @param {object} source
 * @returns {Record<string, unknown>}
 */
function plain(source) {
  const fields = Object.entries(source).map(([name, value]) => [name, isUint8Array(value) ? utf8Text(value) : value]);
  return JSON.parse(JSON.stringify(Object.fromEntries(fields)));
}

/**
 * The fields that are not null, as `util.inspect` prints them.
 * @param {string} label
 * @param {object} source
 * @param {string[]} hidden
 * @param {number | null} depth
 * @param {InspectOptionsStylized} options
 */
function show(label, source, hidden, depth, options) {
  if (depth !== null && depth < 0) return options.stylize(`[${label}]`, 'special');
  const fields = Object.keys(source)
    .filter((name) => !hidden.includes(name))
    .map((name) => [name, Reflect.get(source, name)])
    .filter(([, value]) => value !== null);
  return `${label} ${inspect(Object.fromEntries(fields), { ...options, depth })}`;
}

module.exports = { INSPECT, addGetter, plain, show };
