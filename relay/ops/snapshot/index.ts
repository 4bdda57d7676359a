import { appendFileSync } from 'node:fs';
import type { SettingsOf } from '../../../schema/ops.ts';
import { plural } from '../../base/text.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { joinWithin } from '../../engine/context-budget.ts';
import type { AgentTask } from '../../engine/event.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import type { OpStore } from '../../store/store.ts';
import { expectCalls } from '../caller.ts';
import { journalPath } from '../journal/index.ts';
import { localTime } from '../wording.ts';
import { agenda, markerRow, markerSections, takeMarker } from './markers.ts';
import { type Marker, Markers } from './tables.ts';

type Context = OpContext<SettingsOf<'snapshot'>>;

const COMPACTION = 'before compaction';
const MAX_TODOS = 100;
const MAX_TEXT = 20_000;
/** With less room than this for each, older reports are left to the journal. */
const MIN_REPORT = 200;

const latestMarker = ({ services, event }: Context): Marker | undefined =>
  services.store().tables(Markers).list({ session: event.session }, 1)[0];

/** Returns a project's newest markers as rows of a table. */
export const markerRows = (store: OpStore, project: string, limit: number): string[][] =>
  store.tables(Markers).list({ project }, limit).map(markerRow);

function trackTodos(context: Context, items: readonly AgentTask[], whole: boolean): void {
  agenda.update(context, (state) => {
    const todos = new Map(whole ? [] : state.todos.map((todo) => [todo.id, todo]));
    for (const item of items) {
      // A todo's id is its text.
      const id = excerpt(item.id, 300);
      const { title = todos.get(id)?.title, status = todos.get(id)?.status } = item;
      if (status === 'completed' || status === 'deleted') todos.delete(id);
      else todos.set(id, { id, title: title && excerpt(title, 300), status });
    }
    return { ...state, todos: [...todos.values()].slice(0, MAX_TODOS) };
  });
}

function reportsOf({ services, event }: Context): string[] {
  const found = services.store().records.list({ kind: 'journal', session: event.session, limit: 1000 });
  return found.flatMap(({ record }) =>
    record.kind === 'journal' ? `${record.subagent} (${record.task}): ${record.text}` : [],
  );
}

/** The pointers come first, so that they outlast any later cut. */
function restore(context: Context, marker: Marker | undefined, reports: readonly string[]): string {
  const { settings, services, world } = context;
  const pointers = [
    marker &&
      `Holdgate saved marker ${marker.id} of this session at ${localTime(Date.parse(marker.ts))}. ` +
        `\`${services.command()} marker show ${marker.id}\` prints it in full.`,
    reports.length > 0 &&
      `Subagents of this session made ${plural(reports.length, 'report')}, kept in full in ${journalPath(world)}.`,
  ]
    .filter(Boolean)
    .join('\n');
  const room = settings.max_chars - pointers.length - 100;
  const wanted = reports.reduce((sum, report) => sum + report.length + 2, 0);
  const state = joinWithin(marker ? markerSections(marker) : [], Math.max(room / 2, room - wanted));
  const left = room - state.length;
  const newest = wanted <= left ? reports : reports.slice(-Math.max(1, Math.floor(left / MIN_REPORT)));
  const heading = newest.length === 1 ? 'The latest report' : `The latest ${newest.length} reports`;
  const latest = newest.length > 0 && `${heading}:\n\n${joinWithin(newest, left)}`;
  return [pointers, state, latest].filter(Boolean).join('\n\n');
}

export const snapshot: Op<SettingsOf<'snapshot'>> = {
  name: 'snapshot',
  tables: [Markers],
  inject(context) {
    const { event, services } = context;
    if (event.kind !== 'session_start' || event.actor.id || !['compact', 'resume'].includes(event.source)) return;
    const marker = latestMarker(context);
    const reports = reportsOf(context);
    if (!marker && reports.length === 0) return undefined;
    const file = services.env.CLAUDE_ENV_FILE;
    const exports = `export HOLDGATE_SESSION_RESTORED=1\nexport HOLDGATE_SNAPSHOT_ID=${marker?.id ?? ''}\n`;
    if (file) context.afterCommit(() => appendFileSync(file, exports));
    // Right after a compaction, its summary is what the context holds already.
    const shown = marker && event.source === 'compact' ? { ...marker, compact_summary: undefined } : marker;
    return restore(context, shown, reports);
  },
  async record(context) {
    const { event } = context;
    expectCalls('marker', context);
    if (event.actor.id) return;
    if (event.kind === 'task') {
      trackTodos(context, [event.task], false);
    } else if (event.kind === 'tool_result') {
      if (event.tasks) trackTodos(context, event.tasks.items, event.tasks.whole);
      const plan = event.plan && { ...event.plan, text: excerpt(event.plan.text, MAX_TEXT) };
      if (plan) agenda.update(context, (state) => ({ ...state, plan }));
    } else if (event.kind === 'pre_compact') {
      // A summary that was written by hand for this compaction goes with it, and no further.
      const earlier = latestMarker(context);
      const summary = earlier?.name === COMPACTION ? undefined : earlier?.summary;
      const marker = await takeMarker(context, { name: COMPACTION, session: event.session, summary });
      context.write((store) => store.tables(Markers).save(marker));
    } else if (event.kind === 'post_compact' && event.summary) {
      const marker = latestMarker(context);
      const written = event.summary.split('<summary>').at(-1)?.replace('</summary>', '').trim() ?? '';
      const compact_summary = excerpt(written, MAX_TEXT);
      if (marker) context.write((store) => store.tables(Markers).save({ ...marker, compact_summary }));
    }
  },
};
