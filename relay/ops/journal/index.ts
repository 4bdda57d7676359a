import * as v from 'valibot';
import type { SettingsOf } from '../../../schema/ops.ts';
import { MAX_EVIDENCE_LENGTH, MAX_NAME_LENGTH } from '../../../schema/record.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { SubagentReport } from '../../engine/event.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { digestOf, sessionState } from '../session-state.ts';
import { appendToJournal, moveJournalOut } from './file.ts';

export { journalPath } from './file.ts';

type Context = OpContext<SettingsOf<'journal'>>;

const MAX_SUBAGENTS = 200;

const Subagent = v.object({
  id: v.string(),
  type: v.optional(v.string()),
  task: v.optional(v.string()),
  /** A result that waits for the event which tells its task. */
  waiting: v.optional(v.string()),
  /** A digest of its latest result, and whether its own stop gave that. */
  result: v.optional(v.string()),
  stopped: v.optional(v.boolean()),
});
type Subagent = v.InferOutput<typeof Subagent>;

const subagents = sessionState('journal', v.array(Subagent), []);
/** Calls of the Agent tool that have not returned. Each will tell a task when it does. */
const openCalls = sessionState('journal.calls', v.number(), 0);

const oneLine = (text: string | undefined, maxLength: number): string | undefined =>
  text?.trim() ? excerpt(text, maxLength).replace(/\s+/g, ' ').trim() : undefined;

function keep(context: Context, changed: Subagent): void {
  subagents.update(context, (all) => {
    const stored = all.find(({ id }) => id === changed.id);
    return [...all.filter((one) => one !== stored), { ...stored, ...changed }].slice(-MAX_SUBAGENTS);
  });
}

function enter(context: Context, { id, type = 'subagent', task = 'task not known' }: Subagent, text: string): void {
  const { settings, world, now } = context;
  const entry = { kind: 'journal', subagent: type, subagent_id: id.slice(0, MAX_NAME_LENGTH), task, text } as const;
  context.record(entry, { upload: settings.upload });
  context.afterCommit(() => appendToJournal(world, entry, now, settings.max_file_kb * 1024));
  keep(context, { id, waiting: undefined });
}

/** Up to three events carry one result, in any order, and any may be missing. Only a resumed subagent has a second. */
function takeReport(context: Context, report: SubagentReport, stopped: boolean): void {
  const text = report.result?.trim() ?? '';
  const result = digestOf(text);
  const all = subagents.get(context);
  const known = all.find((one) => (report.id ? one.id === report.id : one.result === result));
  const id = known?.id ?? report.id ?? result;
  const type = known?.type ?? oneLine(report.type, MAX_NAME_LENGTH);
  const task = known?.task ?? oneLine(report.task, MAX_EVIDENCE_LENGTH);
  const subagent = { id, ...(type && { type }), ...(task && { task }) };
  const isNew = text !== '' && (!known?.result || (stopped && known.stopped === true && known.result !== result));
  keep(context, { ...subagent, ...(text && (isNew || stopped) && { result }), ...(stopped && { stopped }) });

  if (known?.waiting && (task || isNew)) enter(context, subagent, known.waiting);
  if (!isNew) return;
  const kept = excerpt(text, context.settings.max_chars);
  if (stopped && !task && openCalls.get(context) > 0) keep(context, { id, waiting: kept });
  else enter(context, subagent, kept);
}

function stopWaiting(context: Context): void {
  for (const subagent of subagents.get(context)) if (subagent.waiting) enter(context, subagent, subagent.waiting);
  if (openCalls.get(context) > 0) openCalls.update(context, () => 0);
}

export const journal: Op<SettingsOf<'journal'>> = {
  name: 'journal',
  record(context) {
    const { event, outcome } = context;
    switch (event.kind) {
      case 'session_start':
        return context.afterCommit(() => moveJournalOut(context.world));
      case 'tool_call':
        if (event.call.tool === 'Agent' && outcome.verdict?.action !== 'deny') openCalls.update(context, (n) => n + 1);
        return;
      case 'tool_result':
        if (event.call.tool === 'Agent') openCalls.update(context, (n) => Math.max(0, n - 1));
        return event.subagent && takeReport(context, event.subagent, false);
      case 'subagent_stop':
      case 'notification':
        return event.subagent && takeReport(context, event.subagent, event.kind === 'subagent_stop');
      case 'prompt':
      case 'stop':
      case 'pre_compact':
      case 'session_end':
        return stopWaiting(context);
    }
  },
};
