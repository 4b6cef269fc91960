'use strict';

const { types } = require('node:util');

const convert = require('./convert.js');
const native = require('./native.js');

const OPTIONS = ['data', 'id', 'createdAt', 'now', 'header'];

/**
 * @param {unknown} provider
 * @param {unknown} type
 * @param {unknown} secret
 * @param {unknown} [options]
 */
function delivery(provider, type, secret, options) {
  const { data, id, createdAt, now, header } = convert.options(options, OPTIONS);
  const made = native.delivery(convert.name(provider), convert.name(type), convert.secret(secret), {
    data: convert.isUnset(data) ? undefined : dataJson(data),
    id: convert.optionalText('id', id),
    // The time of signing loses its milliseconds, which keep two deliveries of one second in order.
    createdAt: time(createdAt ?? (convert.isUnset(now) ? new Date() : undefined)),
    now: convert.now(now),
    header: convert.optionalText('header', header),
  });
  return { body: Buffer.from(made.body), headers: Object.fromEntries(made.headers) };
}

/** @param {unknown} data */
function dataJson(data) {
  // JSON.stringify would write a Map as {}, and so drop its entries without a word.
  return (convert.isCollection(data) ? undefined : convert.json(data)) ?? native.refuseData();
}

/** @param {unknown} value */
function time(value) {
  if (types.isDate(value)) return value.getTime() / 1000;
  return typeof value === 'string' ? value : convert.number(value);
}

module.exports = Object.freeze({ delivery });
