// Programs that run tasks which a file of the project defines.
import { lazy } from '../../base/lazy.ts';
import type { Running } from '../invoke.ts';
import { LimitError } from '../limits.ts';
import { UNKNOWN_VALUE, type Value } from '../value.ts';
import { composer } from './composer.ts';
import { gitAlias } from './git-alias.ts';
import { just } from './just/just.ts';
import { make } from './make/make.ts';
import { mise } from './mise.ts';
import { bun, nodeRun, npm, pnpm, yarn } from './package-managers.ts';
import { concurrently, denoTask, lerna, npmRunAll, nx, turbo } from './script-runners.ts';
import { markUnread } from './task-file.ts';
import { task } from './taskfile.ts';

type Runner = (running: Running) => Value | undefined;

/** Made on first use, since these modules and invoke.ts import one another. */
const runners = lazy(() => {
  const byNames: Record<string, Runner> = {
    npm,
    'pnpm pn': pnpm,
    'yarn yarnpkg': yarn,
    bun,
    node: nodeRun,
    deno: denoTask,
    'npm-run-all npm-run-all2 run-s run-p': npmRunAll,
    'concurrently conc': concurrently,
    turbo,
    lerna,
    nx,
    'make gmake gnumake': make,
    just,
    'task go-task': task,
    mise,
    composer,
  };
  return new Map(Object.entries(byNames).flatMap(([names, runner]) => names.split(' ').map((name) => [name, runner])));
});

/** Adds the steps of the tasks that a program runs. Undefined leaves the program to its row. */
export function runTasks(running: Running): Value | undefined {
  if (running.program === 'git') return gitAlias(running);
  const { analysis, scope } = running.context;
  const runner = runners().get(running.program);
  // Another machine's task files are not on this disk.
  if (!runner || scope.elsewhere) return undefined;
  const spent = { ...analysis.spent };
  try {
    return runner(running);
  } catch (error) {
    // Code that the agent typed is held to the limits of a command. A task file past one is only opaque.
    if (!(error instanceof LimitError) || runner === concurrently) throw error;
    analysis.spent = spent;
    return markUnread(running) ?? UNKNOWN_VALUE;
  }
}
