import { messageOf } from '../base/errors.ts';
import type { Layer } from '../engine/layer.ts';
import { currentHome } from '../host/home.ts';
import { type Confined, confineCommand } from '../ops/confine/actions.ts';
import { CANNOT_RUN, type ChildOptions, type Ending, notStarted, runChild } from './library/child.ts';
import { remark } from './output.ts';

type Kill = (signal: NodeJS.Signals) => void;

/** Starts a command in a sandbox, or not at all. `useKill` is given the way to signal it, each time that changes. */
export const runConfined =
  (useKill: (kill: Kill) => void) =>
  async (argv: readonly string[], options: ChildOptions, layers: readonly Layer[]): Promise<Ending> => {
    const early = new AbortController();
    useKill(() => early.abort());
    let confined: Confined;
    try {
      confined = await confineCommand(argv, { ...options, home: currentHome(), layers });
    } catch (error) {
      return notStarted(CANNOT_RUN, `The command was not run, since it cannot be confined. ${messageOf(error)}`);
    }
    if (confined.caveat) remark(confined.caveat);
    return runChild(confined.argv, {
      ...options,
      env: confined.env,
      signal: early.signal,
      onStart: (sandbox) => useKill((signal) => confined.signal(signal) || sandbox.kill('SIGKILL')),
    }).finally(confined.close);
  };
