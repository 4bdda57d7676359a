// Programs that run tasks which a file of the project defines.
import type { Running } from '../invoke.ts';
import type { Value } from '../value.ts';
import { gitAlias } from './git-alias.ts';
import { bun, nodeRun, npm, pnpm, yarn } from './package-managers.ts';

/** Adds the steps of the tasks that a program runs. Undefined leaves the program to its row. */
export function runTasks(running: Running): Value | undefined {
  if (running.program === 'git') return gitAlias(running);
  // Another machine's task files are not on this disk.
  if (running.context.scope.elsewhere) return undefined;
  switch (running.program) {
    case 'npm':
      return npm(running);
    case 'pnpm':
      return pnpm(running);
    case 'yarn':
    case 'yarnpkg':
      return yarn(running);
    case 'bun':
      return bun(running);
    case 'node':
      return nodeRun(running);
    default:
      return undefined;
  }
}
