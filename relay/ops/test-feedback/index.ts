import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { durationMs } from '../../../schema/common.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { Conflict, messageOf } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { isKnown } from '../../base/unknown.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import type { Services } from '../../engine/services.ts';
import { createLog } from '../../host/log.ts';
import type { OpStore } from '../../store/store.ts';
import { changedAmong, changesMade } from '../changed-files.ts';
import { holderOf } from '../project.ts';
import { quotedLines } from '../wording.ts';
import { type Suite, stillHold, type TestResult } from './result.ts';
import { type Awaited, isUnattended, type TestRun, TestRuns } from './tables.ts';

type Context = OpContext<SettingsOf<'test_feedback'>>;

const suitesOf = ({ settings }: Context): Suite[] =>
  settings.suites.map(({ paths, run }) => ({
    paths,
    run,
    debounceMs: durationMs(settings.debounce),
    timeoutMs: durationMs(settings.timeout),
  }));

/** The runner outlives the event, and takes none of the agent's keys along. */
function startRunner(
  { home, env: { HOME, PATH, TMPDIR }, installation }: Services,
  runner: string,
  root: string,
): void {
  const { node, cli } = installation();
  const env = { HOME, PATH, TMPDIR, HOLDGATE_HOME: home.root };
  spawn(node, [cli, 'relay', 'test', runner], { cwd: root, env, detached: true, stdio: 'ignore' })
    .on('error', (error) => createLog(home.log)(`test_feedback failed: ${messageOf(error)}`))
    .unref();
}

/** Commits a change to a run, and starts a runner for it unless it has one. */
function schedule(context: Context, change: (store: OpStore) => TestRun): void {
  const { services, now } = context;
  let started: { runner: string; root: string } | undefined;
  context.write((store) => {
    const run = change(store);
    store.tables(TestRuns).watch(run.id, holderOf(context.event));
    if (!isUnattended(run, now)) return;
    started = { runner: randomUUID(), root: run.root };
    store.tables(TestRuns).appoint(run.id, started.runner, now);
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
      schedule(context, (store) => store.tables(TestRuns).noteChange(run.root, run.suite, [], now));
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
  tables: [TestRuns],

  inject(context) {
    if (context.settings.suites.length === 0) return undefined;
    const reader = holderOf(context.event);
    for (const run of context.services.store().tables(TestRuns).awaitedBy(reader)) {
      const news = newsOf(run, context);
      if (news === undefined) continue;
      const failed = news !== '' && JSON.parse(run.result ?? '{}').failure !== undefined;
      context.write((store) => {
        const testRuns = store.tables(TestRuns);
        if (!testRuns.markTold(run, reader, failed)) throw new Conflict('the result has just been told or voided');
      });
      // Report one run for each event, so that the context budget does not cut it.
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
    } else if (event.kind === 'session_end') context.write((store) => store.tables(TestRuns).unwatch(event.session));
    else if (event.kind === 'subagent_stop' && holder.agent)
      context.write((store) => store.tables(TestRuns).handToLead(holder));
    else if (changesMade(context).length > 0) {
      for (const suite of suitesOf(context)) {
        const changed = changedAmong(suite.paths, context).filter((path) => isWithin(path, root));
        if (changed.length === 0) continue;
        schedule(context, (store) =>
          store.tables(TestRuns).noteChange(root, JSON.stringify(suite), changed.filter(isKnown), now),
        );
      }
    }
  },
};
