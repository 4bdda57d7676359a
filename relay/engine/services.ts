import type { CallerEnv } from '../host/caller-env.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import type { Finished, RunOptions } from '../host/run-program.ts';
import type { RunScript } from '../host/scripts.ts';
import type { Store } from '../store/store.ts';

/** The machine, as ops may use it. Every tool call waits for its hook, so no op starts a program for one. */
export interface Services {
  home: Home;
  /** The agent's variables. The relay's own are another session's. */
  env: CallerEnv;
  /** For reading; `Requests.write` changes it. Throws when it cannot be opened. */
  store(): Store;
  /** In the project unless told otherwise, with the caller's variables. Never rejects. */
  run(argv: readonly string[], options: Partial<RunOptions> & { timeoutMs: number }): Promise<Finished>;
  /** Its output in the project. Undefined when it fails, as outside a repository. */
  git(...args: string[]): Promise<string | undefined>;
  /** What the agent must type to run Holdgate: `holdgate`, or a path where its shell would not find that. */
  command(): string;
  /** How to start this copy of Holdgate, for work that outlives the event. */
  installation(): Installation;
  /** For rules that name a script. */
  runScript: RunScript;
}
