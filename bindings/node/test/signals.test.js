'use strict';

// How a worker's own process ends.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { describe, test } = require('node:test');
const { setTimeout } = require('node:timers/promises');

/** Starts apps/worker.js, and waits until its first handler runs. */
async function start(t, settings) {
  const child = spawn(process.execPath, [require.resolve('./apps/worker.js'), JSON.stringify(settings)]);
  t.after(() => child.kill('SIGKILL'));
  let [output, end] = ['', undefined];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const ended = once(child, 'close').then(([code, signal]) => (end = signal ?? code));
  const prints = async (text) => {
    while (!output.includes(text)) {
      assert.equal(end, undefined, `it ended without "${text}":\n${output}`);
      await setTimeout(10);
    }
  };
  await prints('started first');
  return { child, ended, prints };
}

describe('a worker process', { concurrency: 4, timeout: 120_000 }, () => {
  for (const signal of ['SIGTERM', 'SIGINT']) {
    test(`logs ${signal}, finishes its event and takes no other`, async (t) => {
      const { child, ended, prints } = await start(t, { handler: 'waitsForInput' });
      child.kill(signal);
      await prints(`the worker got ${signal}`);
      child.stdin.end();
      await prints('stopped after 1');
      assert.equal(await ended, 0);
    });
  }

  test('ends a server beside it that has no listener for the signal', async (t) => {
    const { child, ended, prints } = await start(t, { handler: 'returns', server: true });
    child.kill('SIGTERM');
    await prints('stopped after');
    assert.equal(await ended, 'SIGTERM');
  });

  test("lets the program's own listener close its server", async (t) => {
    const { child, ended, prints } = await start(t, { handler: 'returns', server: true, ownListener: true });
    child.kill('SIGTERM');
    await Promise.all([prints('closed'), prints('stopped after')]);
    assert.equal(await ended, 0);
  });

  test('leaves signals alone when it is told to', async (t) => {
    const { child, ended } = await start(t, { handler: 'hangs', options: { signals: false } });
    child.kill('SIGTERM');
    assert.equal(await ended, 'SIGTERM');
  });

  test('reports a hung handler, goes on, and does not wait for it to stop', async (t) => {
    const { child, ended, prints } = await start(t, { handler: 'hangs', lease: 1 });
    await Promise.all([prints('still running at the end of its 1 s lease'), prints('started second')]);
    child.kill('SIGTERM');
    await prints('stopped after 1');
    assert.equal(await ended, 0);
  });

  test('outlives a signal while a handler hangs, and ends at the second', async (t) => {
    const { child, ended, prints } = await start(t, { handler: 'hangs' });
    child.kill('SIGTERM');
    await prints('A second signal ends it');
    assert.equal(await Promise.race([ended, setTimeout(500, 'running')]), 'running');
    child.kill('SIGTERM');
    assert.equal(await ended, 'SIGTERM');
  });

  test('ends at the second signal though a handler blocks the event loop', async (t) => {
    const { child, ended } = await start(t, { handler: 'spins' });
    // Two of one kind may arrive as one.
    child.kill('SIGINT');
    child.kill('SIGTERM');
    assert.match(await ended, /^SIG(INT|TERM)$/);
  });
});
