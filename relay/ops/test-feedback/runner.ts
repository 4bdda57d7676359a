// The process that runs one suite in the background. It is apart from the relay, so the fallback can start it too.

import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { World } from '../../effects/world.ts';
import { runProgram } from '../../host/run-program.ts';
import type { Device } from '../../store/device.ts';
import { isAmong, projectPath } from '../changed-files.ts';
import { reportOf, type Stamps, type Suite, stampsOf, stillHold, type TestResult } from './result.ts';
import { type TestRun, TestRuns } from './tables.ts';

const BEAT_MS = 500;
/** Tests may write files that they cover, such as snapshots. If they do so every time, no result is ever current. */
const MAX_ATTEMPTS = 3;

export interface Workspace {
  device: Device;
  /** Rooted where the tests run. */
  world: World;
  env: NodeJS.ProcessEnv;
}

/** What git knows of, and the files that were seen to change, which is all there is outside a repository. */
async function coveredFiles({ root, files }: TestRun, { paths }: Suite, { world, env }: Workspace): Promise<string[]> {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const listing =
    world.repository(root) && (await promisify(execFile)('git', args, { cwd: root, env, maxBuffer: Infinity }));
  const known = (listing?.stdout.split('\0') ?? []).filter(Boolean).map((name) => join(root, name));
  return [...new Set([...known.filter((path) => isAmong(paths, path, world)), ...JSON.parse(files)])].sort();
}

/** Undefined when `{files}` would stand for none. Each starts with `./`, so that none is read as an option. */
function argvOf({ files }: TestRun, { run }: Suite, world: World): readonly string[] | undefined {
  const present = (JSON.parse(files) as string[]).filter((path) => world.disk.kind(path) === 'file').sort();
  if (run.includes('{files}') && present.length === 0) return undefined;
  return run.flatMap((word) => (word === '{files}' ? present.map((path) => `./${projectPath(path, world)}`) : word));
}

async function execute(
  run: TestRun,
  suite: Suite,
  space: Workspace,
  signal: AbortSignal,
): Promise<TestResult['failure']> {
  const argv = argvOf(run, suite, space.world);
  if (!argv) return undefined;
  const env = { ...space.env, CI: '1', NO_COLOR: '1' };
  const options = { cwd: run.root, env, timeoutMs: suite.timeoutMs, signal };
  const { code, problem, stdout, stderr } = await runProgram(argv, options);
  return code === 0 ? undefined : { ending: problem ?? `exit code ${code}`, report: reportOf(`${stdout}\n${stderr}`) };
}

async function testOnce(run: TestRun, suite: Suite, space: Workspace, signal: AbortSignal): Promise<TestResult> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS && !signal.aborted; attempt++) {
    const files = await coveredFiles(run, suite, space);
    const stamps: Stamps = stampsOf(files);
    const failure = await execute(run, suite, space, signal);
    // Folders are stamped afterwards, since tests leave caches in them. A second listing covers the time before.
    const folders = stampsOf(new Set(files.map(dirname)));
    const same = stillHold(stamps) && (await coveredFiles(run, suite, space)).join('\0') === files.join('\0');
    if (same) return { failure, stamps: { ...stamps, ...folders } };
  }
  const ending = 'no result, because files that it covers change while it runs; leave them out of its "paths"';
  return { failure: { ending, report: '' }, stamps: {} };
}

/** Resolves when the latest change has its result, or nobody waits for one. A newer change ends a run under way. */
export async function attendRun(runner: string, space: Workspace, stop?: AbortSignal): Promise<void> {
  const { store, now } = space.device;
  const attend = (): TestRun | undefined =>
    stop?.aborted ? undefined : store.get().tables(TestRuns).attend(runner, now());
  for (let run = attend(); run; run = attend()) {
    const suite: Suite = JSON.parse(run.suite);
    const quietFor = Math.abs(now() - run.changed_at);
    if (quietFor < suite.debounceMs) {
      await sleep(Math.min(BEAT_MS, suite.debounceMs - quietFor));
      continue;
    }
    const outdated = new AbortController();
    const testing = testOnce(run, suite, space, outdated.signal);
    try {
      let result: TestResult | undefined;
      do result = await Promise.race([testing, sleep(BEAT_MS, undefined, { ref: false })]);
      while (!result && attend()?.generation === run.generation);
      if (result) store.get().tables(TestRuns).finish(run, JSON.stringify(result), !result.failure);
    } finally {
      outdated.abort();
      await testing;
    }
  }
}
