// `holdgate hook` has a small bundle of its own, because an agent waits for it whenever the relay is not running.
import * as hook from './commands/hook.ts';
import { runProgram } from './program.ts';

export const main = (args: readonly string[]): Promise<void> =>
  runProgram({ 'For programs:': { hook: async () => hook } }, args);
