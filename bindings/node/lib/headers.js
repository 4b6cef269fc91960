'use strict';

// Brings every framework's headers to one of the two forms that the addon takes.

const { types } = require('node:util');

const { isCollection, isUnset } = require('./convert.js');
const native = require('./native.js');

/**
 * @param {unknown} headers
 * @param {string} signatureName In lower case.
 * @returns {import('./addon.js').NativeHeaders}
 */
function nativeHeaders(headers, signatureName) {
  if (isUnset(headers)) return '';
  if (typeof headers !== 'object') return text(headers) ?? native.refuseHeaders();

  // Node and Fetch keep names in lower case, so one lookup nearly always does.
  const mapping = /** @type {Record<string, unknown>} */ (headers);
  const found =
    typeof mapping.get === 'function' && isCollection(headers)
      ? mapping.get(signatureName)
      : mapping[signatureName];
  if (typeof found === 'string' && found.trim() !== '') return found;

  return text(headers) ?? entries(mapping, signatureName).flatMap(pairs);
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
  const isMistake = typeof headers.headers === 'object' || types.isPromise(headers);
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
  return types.isUint8Array(value) ? Buffer.from(value).toString() : null;
}

module.exports = { nativeHeaders };
