'use strict';

const convert = require('./convert.js');
const { Event } = require('./event.js');
const { nativeHeaders } = require('./headers.js');
const native = require('./native.js');

const SETTINGS = ['tolerance', 'maxBody', 'header'];
const CALL_OPTIONS = ['now'];

/** The secrets are behind the private handle, where nothing that prints an object can reach them. */
class Verifier {
  #handle;
  #headerNames;

  /**
   * @param {unknown} provider
   * @param {unknown} secrets
   * @param {unknown} [options]
   */
  constructor(provider, secrets, options) {
    const given = convert.options(options, SETTINGS);
    const header = convert.optionalText('header', given.header);
    this.#headerNames = native.headerNames(convert.name(provider), header);
    this.#handle = native.createVerifier(
      convert.name(provider),
      convert.secrets(secrets),
      convert.number(given.tolerance),
      convert.number(given.maxBody),
      header,
    );
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {unknown} [options]
   */
  verify(body, headers, options) {
    return new Event(convert.INTERNAL, this.#run(native.verify, body, headers, options));
  }

  /**
   * @param {unknown} body
   * @param {unknown} headers
   * @param {unknown} [options]
   */
  verifySignature(body, headers, options) {
    this.#run(native.verifySignature, body, headers, options);
  }

  /**
   * @template T
   * @param {(...args: Parameters<typeof native.verify>) => T} check
   * @param {unknown} body
   * @param {unknown} headers
   * @param {unknown} options
   */
  #run(check, body, headers, options) {
    return check(
      this.#handle,
      convert.body(body),
      nativeHeaders(headers, this.#headerNames),
      convert.now(convert.options(options, CALL_OPTIONS).now),
    );
  }
}

module.exports = { Verifier };
