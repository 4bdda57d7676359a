import type { CallerEnv } from '../host/caller-env.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import type { Finished, RunOptions } from '../host/run-program.ts';
import type { RunScript } from '../host/scripts.ts';
import type { OpStore } from '../store/store.ts';

/** The machine, as ops may use it. No op starts a program before a tool call, because the call would wait. */
export interface Services {
  home: Home;
  /** The agent's environment. The relay's own environment came from whichever session started it. */
  env: CallerEnv;
  /** For reading; `Requests.write` changes it. Throws when it cannot be opened. */
  store(): OpStore;
  /** Runs a program with the caller's variables, by default in the project. It never rejects. */
  run(argv: readonly string[], options: Partial<RunOptions> & { timeoutMs: number }): Promise<Finished>;
  /** Runs git in the project and returns its output, or undefined when it fails. */
  git(...args: string[]): Promise<string | undefined>;
  /** What the agent must type to run Holdgate: `holdgate`, or a path where its shell would not find that. */
  command(): string;
  /** How to start this copy of Holdgate, for work that outlives the event. */
  installation(): Installation;
  /** For rules that name a script. */
  runScript: RunScript;
}
