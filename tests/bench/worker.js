'use strict';

// Races the worker against graphile-worker. Takes the path of the sample, and the URLs of two empty
// databases on one PostgreSQL server.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const { Logger, makeWorkerUtils, runOnce } = require('graphile-worker');
const { Pool } = require('pg');

const { Inbox, Receiver, Verifier, sign } = require('../..');

const SECRET = 'whsec_only_for_tests';
const SHRINK = Number(process.env.BENCH_SHRINK ?? 1);
const ROUNDS = 7;
const SLOTS = 16;
const CALLERS = 64;
const BATCHING = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };

const [path, ourUrl, theirUrl] = process.argv.slice(2);
const sample = fs.readFileSync(path, 'utf8');

/** Copies of the sample, of the same length, each with an id and a `ref` of its own. */
function bodies(count) {
  return Array.from({ length: Math.ceil(count / SHRINK) }, () =>
    sample
      .replace('cb71def7-68e6-46', randomBytes(8).toString('hex'))
      .replaceAll('PED-1007', randomBytes(6).toString('base64url')),
  );
}

/** Ten connections, as graphile-worker's own pool has. They stay open between laps, as ours do. */
async function connect(connectionString) {
  const pool = new Pool({ connectionString, max: 10, idleTimeoutMillis: 0 });
  pool.on('error', assert.ifError);
  pool.on('connect', (client) => client.on('error', assert.ifError));
  for (const setting of ['fsync', 'synchronous_commit']) {
    assert.equal((await pool.query(`SHOW ${setting}`)).rows[0][setting], 'on');
  }
  return pool;
}

function fiscalhook(pool) {
  const inbox = new Inbox(ourUrl);
  const verifier = new Verifier('emissornfe', SECRET);
  const store = async (event) => assert.equal(await inbox.put(event), 'queued');
  return {
    pool,
    prepare: (body) => verifier.verify(body, sign(SECRET, body)),
    store,
    async fill(events) {
      const remaining = events.values();
      const caller = async () => {
        for (const event of remaining) await store(event);
      };
      await Promise.all(Array.from({ length: CALLERS }, caller));
    },
    async work(handler) {
      const options = { store: ourUrl, environment: 'any', deferred: true };
      const hooks = new Receiver('emissornfe', SECRET, options);
      hooks.on('*', handler);
      const { failed, dead } = await hooks.work({ concurrency: SLOTS, untilIdle: true });
      assert.equal(failed + dead, 0);
    },
    async isDone() {
      const { waiting, held } = await inbox.counts();
      return waiting + held === 0;
    },
  };
}

async function graphile(pgPool, worker = {}) {
  const logger = new Logger(() => (level, message) => level === 'error' && console.error(message));
  const utils = await makeWorkerUtils({ pgPool, logger });
  return {
    pool: pgPool,
    prepare: (body) => JSON.parse(body),
    store: (payload) => utils.addJob('note', payload, { jobKey: payload.id }),
    fill: (payloads) =>
      utils.addJobs(payloads.map((payload) => ({ identifier: 'note', payload, jobKey: payload.id }))),
    work: (note) =>
      runOnce({ pgPool, logger, concurrency: SLOTS, taskList: { note }, preset: { worker } }),
    isDone: async () => !(await pgPool.query('SELECT FROM graphile_worker.jobs LIMIT 1')).rowCount,
  };
}

/**
 * The clock runs from the first handler until the database shows every job as done. That leaves out
 * starting and stopping, and takes in the completions that graphile-worker does not wait for.
 */
async function timeWork(queue, count, milliseconds) {
  const ids = [];
  let start, onLastJob;
  const lastJob = new Promise((resolve) => (onLastJob = resolve));
  const working = queue.work(async ({ id }) => {
    start ??= performance.now();
    if (milliseconds) await sleep(milliseconds);
    if (ids.push(id) === count) onLastJob();
  });
  await Promise.race([lastJob, working]);
  assert.equal(ids.length, count);
  const deadline = performance.now() + 60_000;
  while (!(await queue.isDone())) assert(performance.now() < deadline, 'jobs are left unfinished');
  const seconds = (performance.now() - start) / 1000;
  await working;
  assert.deepEqual([ids.length, new Set(ids).size], [count, count]);
  return seconds / count;
}

const storing = (count) => async (queue) => {
  const jobs = bodies(count).map(queue.prepare);
  const start = performance.now();
  for (const job of jobs) await queue.store(job);
  const seconds = (performance.now() - start) / 1000;
  await timeWork(queue, jobs.length, 0);
  return seconds / jobs.length;
};

const draining = (count, milliseconds) => async (queue) => {
  const jobs = bodies(count).map(queue.prepare);
  await queue.fill(jobs);
  // Otherwise a lap's query plans would depend on when autovacuum last came by.
  await queue.pool.query('VACUUM ANALYZE');
  return timeWork(queue, jobs.length, milliseconds);
};

async function race(name, queues, lap) {
  const seconds = Object.fromEntries(Object.keys(queues).map((contender) => [contender, []]));
  for (let round = -1; round < ROUNDS; round++) {
    for (const [contender, queue] of Object.entries(queues)) {
      const time = await lap(queue);
      if (round >= 0) seconds[contender].push(time);
    }
  }
  console.log(JSON.stringify({ race: `node ${name}`, seconds }));
}

(async () => {
  const pools = [await connect(ourUrl), await connect(theirUrl)];
  const queues = { fiscalhook: fiscalhook(pools[0]), peer: await graphile(pools[1]) };
  await race('store', queues, storing(500));
  queues['batching peer'] = await graphile(pools[1], BATCHING);
  await race('empty', queues, draining(4000, 0));
  await race('slow', queues, draining(30 * SLOTS, 50));
  await Promise.all(pools.map((pool) => pool.end()));
})();
