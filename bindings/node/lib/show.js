'use strict';

// JSON and `util.inspect` do not see getters, so events and notes list theirs through these.

const { inspect } = require('node:util');

/** @import { InspectOptionsStylized } from 'node:util' */
/** @typedef {(depth: number | null, options: InspectOptionsStylized) => string} Inspect */

/**
 * The named fields as fresh JSON values.
 * @template T
 * @param {T} source
 * @param {readonly (keyof T)[]} names
 * @returns {Record<string, unknown>}
 */
function plain(source, names) {
  const fields = names.map((name) => {
    const value = source[name];
    return [name, Buffer.isBuffer(value) ? value.toString() : value];
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(fields)));
}

/**
 * The named fields that are not null, as `util.inspect` prints them.
 * @template T
 * @param {string} label
 * @param {T} source
 * @param {readonly (keyof T)[]} names
 * @param {number | null} depth
 * @param {InspectOptionsStylized} options
 */
function show(label, source, names, depth, options) {
  if (depth !== null && depth < 0) return options.stylize(`[${label}]`, 'special');
  const fields = names.map((name) => [name, source[name]]).filter(([, value]) => value !== null);
  return `${label} ${inspect(Object.fromEntries(fields), { ...options, depth })}`;
}

module.exports = { plain, show };
