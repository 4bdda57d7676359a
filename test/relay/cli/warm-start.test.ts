import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LEARNING_RUNS } from '../../../relay/cli/warm-start.ts';
import { scratchFolder } from '../../support/machine.ts';

const LOADER = join(import.meta.dirname, '../../../relay/cli/warm-start.ts');

function program(cacheName = 'kept/code') {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [bundle, cache] = [join(folder, 'bundle.cjs'), join(folder, cacheName)];
  const rare = Array.from({ length: 200 }, (_, n) => `() => ${n}`).join();
  const write = (word) =>
    writeFileSync(bundle, `module.exports = { usual: () => '${word}', rare: () => [${rare}].map((f) => f()).length };`);
  const main = `const [loader, bundle, cache, name] = process.argv.slice(1);
    process.stdout.write(String(require(loader).loadWarm(bundle, () => cache)[name]()))`;
  const run = (name = 'usual') =>
    execFileSync(process.execPath, ['-e', main, LOADER, bundle, cache, name], {
      env: {},
      encoding: 'utf8',
      stdio: 'pipe',
    });
  write('old');
  return { cache, write, run };
}

test('the first few runs each add the code that they needed, and later ones write nothing', () => {
  const { cache, run } = program();
  run();
  const { size } = statSync(cache);
  expect(run('rare')).toBe('200');
  expect(statSync(cache).size).toBeGreaterThan(size + 10_000);
  for (let runs = 2; runs < LEARNING_RUNS; runs++) run();
  const { mtimeMs } = statSync(cache);
  expect(run()).toBe('old');
  expect(statSync(cache).mtimeMs).toBe(mtimeMs);
});

test("a new version of the same length never runs the old one's code", () => {
  const { write, run } = program();
  run();
  write('new');
  expect(run()).toBe('new');
});

test.for([
  ['changed', (bytes) => Buffer.from(bytes.toString('latin1').replace('old', 'odd'), 'latin1')],
  ['cut short', (bytes) => bytes.subarray(0, -100)],
  ['empty', () => ''],
])('code that is %s is not run', ([, damage]) => {
  const { cache, run } = program();
  run();
  writeFileSync(cache, damage(readFileSync(cache)));
  expect(run()).toBe('old');
});

test('a cache that cannot be written changes no result', () => {
  const { cache, run } = program('bundle.cjs/code');
  expect([run(), existsSync(cache)]).toEqual(['old', false]);
});

test('a write that fails leaves no part behind', () => {
  const { cache, run } = program();
  mkdirSync(cache, { recursive: true });
  expect([run(), existsSync(`${cache}.tmp`)]).toEqual(['old', false]);
});

test('a run that fails leaves no code', () => {
  const { cache, run } = program();
  expect(() => run('mistyped')).toThrow('not a function');
  expect(existsSync(cache)).toBe(false);
});
