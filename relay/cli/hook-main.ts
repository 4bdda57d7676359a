// `holdgate hook` has a small bundle of its own, because an agent waits for it whenever the relay is not running.
import * as hook from './commands/hook.ts';
import { runProgram } from './program.ts';

// The library needs the same engine, so it is built on this bundle and the package holds one copy fewer.
export { ProgramGate } from './library/gate.ts';

export const main = (args: readonly string[]): Promise<void> =>
  runProgram({ 'For programs:': { hook: async () => hook } }, args);
