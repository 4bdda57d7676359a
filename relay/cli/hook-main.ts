// `holdgate hook` alone, bundled apart: an agent waits for it whenever the relay is away.
import * as hook from './commands/hook.ts';
import { runProgram } from './program.ts';

export const main = (args: readonly string[]): Promise<void> => runProgram({ hook: async () => hook }, args);
