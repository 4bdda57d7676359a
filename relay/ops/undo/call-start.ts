// A copy that was made in the background is older than the call, so what changed before the call began is not its doing.
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { OpContext } from '../../engine/op.ts';
import { sessionState } from '../session-state.ts';
import { statOf } from './collector.ts';

/** The kernel dates files by a clock that ticks this coarsely. */
const FILE_CLOCK_MS = 10;
const MOST_CALLS = 20;

/** For a path that is gone, the time at which the nearest folder that is left last changed. */
export const changedAt = (path: string): number => statOf(path)?.ctimeMs ?? changedAt(dirname(path));

interface CallStarts {
  note(context: OpContext<unknown>, tag: string): void;
  of(context: OpContext<unknown>, tag: string): number | undefined;
  forget(context: OpContext<unknown>, tag: string): void;
}

/** When each of a session's recent calls began, by the file system's clock. */
export function callStarts(key: string): CallStarts {
  const state = sessionState(key, v.array(v.tuple([v.string(), v.number()])), []);
  return {
    note(context, tag) {
      const call: [string, number] = [tag, Date.now() - FILE_CLOCK_MS];
      state.update(context, (calls) => [...calls.slice(-MOST_CALLS), call]);
    },
    of: (context, tag) => state.get(context).findLast(([one]) => one === tag)?.[1],
    forget: (context, tag) => state.update(context, (calls) => calls.filter(([one]) => one !== tag)),
  };
}
