'use strict';

// Brings every framework's headers to one of the two forms that the addon takes.

const { isCollection, isUnset } = require('./convert.js');
const native = require('./native.js');
const { isPromise, isUint8Array, utf8Text } = require('./runtime.js');

/**
 * @param {unknown} headers
 * @param {string[]} names Those that the core asks for, in lower case. The signature's is first.
 * @returns {import('./addon.js').NativeHeaders}
 */
function nativeHeaders(headers, names) {
  if (isUnset(headers)) return '';
  if (typeof headers !== 'object') return text(headers) ?? native.refuseHeaders();

  // Node and Fetch keep names in lower case, so looking them up nearly always does.
  const mapping = /** @type {Record<string, unknown> & { get?: unknown }} */ (headers);
  const get = isCollection(headers) && typeof mapping.get === 'function' ? mapping.get : null;
  const found = names.map((name) => (get ? get.call(headers, name) : mapping[name]));
  if (found.every((value) => typeof value === 'string' && value.trim() !== '')) {
    return names.length === 1 ? found[0] : names.map((name, place) => [name, found[place]]);
  }
  return text(headers) ?? entries(mapping, names[0]).flatMap(pairs);
}

/**
 * @param {Record<string, unknown>} headers
 * @param {string} signatureName
 * @returns {unknown[]}
 */
function entries(headers, signatureName) {
  if (isCollection(headers)) {
    const items = [...headers];
    // A list of strings is the signature header's own values, as `headersDistinct` has them.
    return items.every((item) => typeof item === 'string') ? [[signatureName, items]] : items;
  }
  // A whole request, or a promise of headers, would otherwise pass for an unsigned delivery.
  const isMistake = typeof headers.headers === 'object' || isPromise(headers);
  return isMistake ? native.refuseHeaders() : Object.entries(headers);
}

/**
 * One pair for each of a header's values.
 * @param {unknown} entry
 * @returns {[string, string | null][]}
 */
function pairs(entry) {
  if (!Array.isArray(entry) || entry.length !== 2) return native.refuseHeaders();
  const name = text(entry[0]) ?? native.refuseHeaders();
  return [entry[1]].flat().map((value) => [name, isUnset(value) ? '' : text(value)]);
}

/** @param {unknown} value */
function text(value) {
  if (typeof value === 'string') return value;
  return isUint8Array(value) ? utf8Text(value) : null;
}

module.exports = { nativeHeaders };
