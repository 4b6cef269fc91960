'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');

const fiscalhook = require('fiscalhook');
const ts = require('typescript');

const { receiver, verified } = require('./support.js');

const SUPPORT = JSON.stringify(require.resolve('./support.js'));

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

/** An object's public names, inherited ones included. */
function namesOf(object) {
  if (object === Object.prototype) return [];
  const names = [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
  return names.filter((name) => name !== 'constructor').sort();
}

test('import and require give the same objects', async () => {
  assert.deepEqual({ ...(await import('fiscalhook')) }, { ...fiscalhook, default: fiscalhook });
});

test('the declarations name what exists at run time, and nothing else', async () => {
  const file = path.join(__dirname, '../types/index.d.ts');
  const program = ts.createProgram([file], { strict: true });
  const checker = program.getTypeChecker();
  const entry = checker.getSymbolAtLocation(program.getSourceFile(file));
  const exported = (name) => checker.tryGetMemberInModuleExports(name, entry);
  const declared = (type) =>
    type
      .getProperties()
      .map((member) => member.name)
      .sort();

  assert.deepEqual(declared(checker.getTypeOfSymbol(entry)), namesOf(fiscalhook));
  assert.deepEqual(
    declared(checker.getTypeOfSymbol(exported('testing'))),
    namesOf(fiscalhook.testing),
  );
  for (const instance of [
    verified(),
    verified().note,
    new fiscalhook.Verifier('emitza', 'whsec_example'),
    receiver().hooks,
    new fiscalhook.Inbox(':memory:'),
    new fiscalhook.Dedup(':memory:'),
    await new fiscalhook.Dedup(':memory:').claim(verified()),
    new fiscalhook.RetrySchedule('emitza'),
    fiscalhook.Cnpj.parse('11222333000181'),
    fiscalhook.AccessKey.parse(verified().note.accessKey),
  ]) {
    const type = checker.getDeclaredTypeOfSymbol(exported(instance.constructor.name));
    assert.deepEqual(declared(type), namesOf(instance));
  }
});

test('toJSON has every field', () => {
  for (const object of [verified(), verified().note]) {
    const fields = namesOf(object).filter((name) => typeof object[name] !== 'function');
    assert.deepEqual(namesOf(object.toJSON()), fields);
  }
});

test('worker threads verify side by side', async () => {
  const script = `require('node:worker_threads').parentPort.postMessage(
    require(${SUPPORT}).verified().kind)`;
  const workers = [1, 2, 3].map(() => new Worker(script, { eval: true }));
  const kinds = await Promise.all(workers.map((worker) => once(worker, 'message')));
  assert.deepEqual(kinds.flat(), ['authorized', 'authorized', 'authorized']);
});

test('a worker thread that is ended during a store call leaves the process running', async () => {
  const script = `const { delivery, receiver } = require(${SUPPORT});
    const { hooks } = receiver({ store: ':memory:' });
    const { body, headers } = delivery();
    hooks.on('*', () => new Promise(() => {
      hooks.handle(body, headers);
      require('node:worker_threads').parentPort.postMessage('waiting');
    })).handle(body, headers);`;
  const worker = new Worker(script, { eval: true });
  await once(worker, 'message');
  assert.equal(await worker.terminate(), 1);
  // The second request gives up after a second, and then finds its thread gone.
  await require('node:timers/promises').setTimeout(1300);
});

test('importing starts no thread', () => {
  const script = `const threads = () => fs.readdirSync('/proc/self/task').length;
    const before = threads();
    require(${SUPPORT}).verified();
    threads() - before`;
  assert.equal(node('--print', script).stdout.trim(), '0');
});

test('a kept id does not keep its body in memory', () => {
  const script = `const { delivery, verifier } = require(${SUPPORT});
    const { body, headers } = delivery({ data: { padding: 'x'.repeat(100_000) } });
    const used = () => { gc(); const m = process.memoryUsage(); return m.heapUsed + m.external; };
    const before = used();
    const ids = Array.from({ length: 100 }, () => verifier.verify(body, headers).id);
    (used() - before) / ids.length < 10_000`;
  assert.equal(node('--expose-gc', '--print', script).stdout.trim(), 'true');
});

test('a missing addon says what to do', (t) => {
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'fiscalhook-'));
  t.after(() => fs.rmSync(copy, { recursive: true }));
  fs.cpSync(path.join(__dirname, '../lib'), path.join(copy, 'lib'), { recursive: true });
  assert.match(node(path.join(copy, 'lib')).stderr, /Error: fiscalhook could not load .* Install/);
});
