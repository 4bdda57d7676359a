import { randomUUID } from 'node:crypto';
import { durationMs } from '../../../schema/common.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { Conflict } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { isKnown } from '../../base/unknown.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import type { Store } from '../../store/store.ts';
import { type Awaited, isUnattended, type TestRun } from '../../store/test-runs.ts';
import { changesMade } from '../changed-files.ts';
import { changedAmong } from '../guards.ts';
import { holderOf } from '../project.ts';
import { quotedLines } from '../wording.ts';
import { type Suite, stillHold, type TestResult } from './result.ts';
import { startRunner } from './start.ts';

type Context = OpContext<SettingsOf<'test_feedback'>>;

const suitesOf = ({ settings }: Context): Suite[] =>
  settings.suites.map(({ paths, run }) => ({
    paths,
    run,
    debounceMs: durationMs(settings.debounce),
    timeoutMs: durationMs(settings.timeout),
  }));

/** Commits a change to a run, and starts a runner for it unless it has one. */
function schedule(context: Context, change: (store: Store) => TestRun): void {
  const { services, now } = context;
  let started: { runner: string; root: string } | undefined;
  context.write((store) => {
    const run = change(store);
    store.testRuns.watch(run.id, holderOf(context.event));
    if (!isUnattended(run, now)) return;
    started = { runner: randomUUID(), root: run.root };
    store.testRuns.appoint(run.id, started.runner, now);
  });
  context.afterCommit(() => started && startRunner(services, started.runner, started.root));
}

/** What to say of a run: nothing yet (undefined), or a text, which is empty for a pass that is no news. */
function newsOf(run: Awaited, context: Context): string | undefined {
  const { event, now } = context;
  const suite = suitesOf(context).find((one) => JSON.stringify(one) === run.suite);
  if (!suite) return '';
  // By the time the model reads this, the call will have changed what was tested.
  if (changedAmong(suite.paths, context).length > 0) return undefined;
  const result: TestResult | undefined = run.result ? JSON.parse(run.result) : undefined;
  if (!result || !stillHold(result.stamps)) {
    const isLost = result !== undefined || isUnattended(run, now);
    if (isLost && event.kind !== 'tool_call') {
      schedule(context, ({ testRuns }) => testRuns.noteChange(run.root, run.suite, [], now));
    }
    return undefined;
  }
  const opening = `Holdgate ran \`${suite.run.map(shellQuote).join(' ')}\` on the files as they are now.`;
  if (!result.failure) return run.saw_failure ? `${opening} It passes again.` : '';
  const { ending, report } = result.failure;
  return `${opening} It failed (${ending})${report ? `:\n${quotedLines(report)}` : '.'}`;
}

export const testFeedback: Op<Context['settings']> = {
  name: 'test_feedback',

  inject(context) {
    if (context.settings.suites.length === 0) return undefined;
    const reader = holderOf(context.event);
    for (const run of context.services.store().testRuns.awaitedBy(reader)) {
      const news = newsOf(run, context);
      if (news === undefined) continue;
      const failed = news !== '' && JSON.parse(run.result ?? '{}').failure !== undefined;
      context.write(({ testRuns }) => {
        if (!testRuns.markTold(run, reader, failed)) throw new Conflict('the result has just been told or voided');
      });
      // One at each event, so that it arrives whole.
      if (news) return news;
    }
    return undefined;
  },

  record(context) {
    const { event, settings, world, now } = context;
    const holder = holderOf(event);
    const [root] = world.roots;
    if (settings.suites.length === 0) {
      const starts = event.kind === 'session_start' && event.source === 'startup';
      if (starts) context.notify('Holdgate: test_feedback runs nothing, since the policy gives it no "suites".');
    } else if (event.kind === 'session_end') context.write(({ testRuns }) => testRuns.unwatch(event.session));
    else if (event.kind === 'subagent_stop' && holder.agent)
      context.write(({ testRuns }) => testRuns.handToLead(holder));
    else if (changesMade(context).length > 0) {
      for (const suite of suitesOf(context)) {
        const changed = changedAmong(suite.paths, context).filter((path) => isWithin(path, root));
        if (changed.length === 0) continue;
        schedule(context, ({ testRuns }) =>
          testRuns.noteChange(root, JSON.stringify(suite), changed.filter(isKnown), now),
        );
      }
    }
  },
};
