// The manual's Worker, with a D1 that prints its statements. suite.py runs them on SQLite.

import worker from './snippet.mjs';

const DB = {
  prepare: (sql) => ({
    bind: (...values) => ({ run: async () => console.log(`D1 ${JSON.stringify([sql, values])}`) }),
  }),
};

export default { fetch: (request, env) => worker.fetch(request, { ...env, DB }) };
