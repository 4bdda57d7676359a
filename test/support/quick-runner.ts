// The runner of `npm run test:quick`. It tries every test, and skips one at the moment it would start a process.
// So there is no list to keep, and a new test that starts none is in the quick run by itself.
import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { TestRunner, vi } from 'vitest';

/** How often a process was asked for. Product code may catch the refusal, so the error alone would not show it. */
let attempts = 0;
let interrupt = () => {};

for (const name of ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork']) {
  childProcess[name] = () => {
    attempts++;
    interrupt();
    throw new Error('`npm run test:quick` starts no process. Run this test with `npm test`.');
  };
}
syncBuiltinESMExports();

function skip(task) {
  task.mode = 'skip';
  task.result = { state: 'skip' };
  task.tasks?.forEach(skip);
}

export default class QuickRunner extends TestRunner {
  #attemptsBefore = new WeakMap();
  #hasAttempted = (task) => attempts > this.#attemptsBefore.get(task);

  onCollectStart(file) {
    // Files share a worker, but each must get its own helpers, clock and environment.
    vi.resetModules().useRealTimers().unstubAllEnvs();
    this.#attemptsBefore.set(file, attempts);
    super.onCollectStart(file);
  }

  onBeforeRunSuite(suite) {
    if (suite === suite.file && suite.result?.state === 'fail' && this.#hasAttempted(suite)) skip(suite);
    this.#attemptsBefore.set(suite, attempts);
    return super.onBeforeRunSuite(suite);
  }

  onBeforeRunTask(test) {
    this.#attemptsBefore.set(test, attempts);
    return super.onBeforeRunTask(test);
  }

  /** Does not wait for a test that is itself waiting for the process that it was refused. */
  runTask(test) {
    return new Promise((resolve, reject) => {
      interrupt = resolve;
      TestRunner.getTestFn(test)().then(resolve, reject);
    });
  }

  onAfterRunTask(test) {
    if (this.#hasAttempted(test)) skip(test);
    super.onAfterRunTask(test);
  }

  /** Skips a suite whose `beforeAll` asked for a process. One in which a test ran and failed stays failed. */
  onAfterRunSuite(suite) {
    const ranNothing = suite.tasks.every(({ mode }) => mode === 'skip');
    if (ranNothing && this.#hasAttempted(suite)) skip(suite);
    return super.onAfterRunSuite(suite);
  }
}
