// Taking and showing markers, for `snapshot` and `holdgate marker`.

import * as v from 'valibot';
import { randomHex } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { redact } from '../../effects/redaction/redact.ts';
import type { Situation } from '../../engine/op.ts';
import { projectOf } from '../project.ts';
import { sessionState } from '../session-state.ts';
import { activeTask, gotchasOf } from '../task-guard/index.ts';
import { localTime } from '../wording.ts';
import type { Marker } from './tables.ts';

const MAX_CHANGES = 50;

const Todo = v.object({ id: v.string(), title: v.optional(v.string()), status: v.optional(v.string()) });

/** The agent's own open todos and accepted plan, which only its events tell. */
export const agenda = sessionState(
  'snapshot.agenda',
  v.object({
    todos: v.array(Todo),
    plan: v.optional(v.object({ text: v.string(), path: v.optional(v.string()) })),
  }),
  { todos: [] },
);

export async function takeMarker(
  { services, world, now }: Pick<Situation, 'services' | 'world' | 'now'>,
  { name, session, summary }: Pick<Marker, 'name' | 'session' | 'summary'>,
): Promise<Marker> {
  const changes = (await services.git('status', '--porcelain'))?.split('\n').filter(Boolean) ?? [];
  const store = services.store();
  const project = projectOf(world);
  const { todos, plan } = agenda.parse(session && store.recall(session, agenda.key));
  const task = activeTask(store, { project, session: session ?? '', now });
  const more = changes.length > MAX_CHANGES ? [`and ${changes.length - MAX_CHANGES} more`] : [];
  return {
    id: randomHex(5),
    ts: timestamp(now),
    name: redact(name),
    project,
    session,
    branch: world.repository(world.roots[0])?.branch,
    changes: [...changes.slice(0, MAX_CHANGES).map(redact), ...more],
    task: task && `${task.title} (task ${task.id}, ${task.status})`,
    todos: todos.map(({ id, title = id, status = 'pending' }) => `${title} (${status})`),
    plan,
    gotchas: task ? gotchasOf(store, task) : [],
    summary: summary && redact(summary),
  };
}

export const markerRow = ({ id, ts, name, branch = '' }: Marker): string[] => [
  id,
  localTime(Date.parse(ts)),
  branch,
  name,
];

const listed = (heading: string, items: readonly string[]): string | false =>
  items.length > 0 && [`${heading}:`, ...items.map((item) => `- ${item}`)].join('\n');

/** Returns separate sections, so that a long one can be cut without shortening the others. */
export const markerSections = (marker: Marker): string[] =>
  [
    marker.branch && `Branch: ${marker.branch}`,
    listed('Uncommitted changes', marker.changes),
    marker.task && `Active task: ${marker.task}`,
    listed('Open todos', marker.todos),
    listed('Gotchas', marker.gotchas),
    marker.summary && `Summary: ${marker.summary}`,
    marker.plan && `Accepted plan${marker.plan.path ? ` (${marker.plan.path})` : ''}:\n${marker.plan.text}`,
    marker.compact_summary && `Summary at compaction:\n${marker.compact_summary}`,
  ].filter((section): section is string => Boolean(section));
