import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import type { SettingsOf } from '../../../schema/ops.ts';
import { sha256 } from '../../base/hash.ts';
import { isWithin } from '../../base/paths.ts';
import { isKnown } from '../../base/unknown.ts';
import { redact } from '../../effects/redaction/redact.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { replaceFile } from '../../host/files.ts';
import { realPath } from '../../host/world.ts';
import { fileChanges, goesAhead } from '../changed-files.ts';
import { announceTask } from '../notify/index.ts';
import { projectOf, projectSessionOf } from '../project.ts';
import { sessionState } from '../session-state.ts';
import { importPlanSteps } from '../task-guard/index.ts';
import { stepsOf } from './steps.ts';
import { Plans } from './tables.ts';

type Context = OpContext<SettingsOf<'plan_sync'>>;

const MAX_PLAN_BYTES = 256_000;
/** File times are coarser than the clock. */
const CLOCK_SLACK_MS = 1000;

const UNREADABLE = 'unreadable';

interface Candidate {
  path: string;
  /** As last synced. Absent for a plan that nobody has claimed. */
  hash?: string | null;
}

const startedAt = sessionState('plan_sync', v.nullable(v.number()), null);

const plansFolder = ({ world }: Context): string => join(world.agentHome, 'plans');
const isMarkdown = (path: string): boolean => /\.md$/i.test(path);

function plansTouched(context: Context): string[] {
  const { event } = context;
  if (event.kind === 'tool_result') return event.plan?.path ? [event.plan.path] : [];
  if (!goesAhead(context)) return [];
  const isPlan = (path: string): boolean => isMarkdown(path) && isKnown(path) && dirname(path) === plansFolder(context);
  return fileChanges(context.steps()).flatMap(({ path, real }) => [path, real].find(isPlan) ?? []);
}

/** The project's plans, and any that appeared during this session and that no other session's call has named. */
function plansToRead(context: Context): Candidate[] {
  const { world, services } = context;
  const { history } = services.store();
  const known = services.store().tables(Plans).all();
  const claimed = new Set(known.map(({ path }) => basename(path)));
  const since = (startedAt.get(context) ?? Infinity) - CLOCK_SLACK_MS;
  const folder = plansFolder(context);
  const strays = world.disk
    .list(folder)
    .filter((name) => isMarkdown(name) && !claimed.has(name))
    .map((name) => join(folder, name))
    .filter((path) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since)
    .filter((path) => !history.mentions(basename(path)));
  const own = known.filter(({ project }) => project === projectOf(world));
  return [...own, ...strays.map((path) => ({ path }))];
}

function copyInto(folder: string, path: string, text: string, { world }: Context): void {
  const [root] = world.roots;
  const target = realPath(join(root, folder));
  if (!isWithin(target, root)) throw new Error(`${folder} leads out of the project, so no plan is copied there`);
  replaceFile(join(target, basename(path)), text, 0o644);
}

function sync(context: Context, { path, hash: before }: Candidate): void {
  const { event, layers, services, world, settings, now } = context;
  if (!world.disk.kind(path)) return;
  const text = world.disk.readText(path, MAX_PLAN_BYTES)?.replace(/\r\n?/g, '\n');
  const hash = text === undefined ? UNREADABLE : sha256(text);
  if (hash === before) return;
  const who = projectSessionOf(context);
  const source = { agent: event.agent, session_id: event.session };
  let ticked: string[] = [];
  context.write((store) => {
    if (before === undefined) store.tables(Plans).claim(path, who);
    const changed = store.tables(Plans).put(path, hash, text && redact(text), now);
    if (changed && text !== undefined && settings.import_tasks)
      ticked = importPlanSteps(store, who, path, stepsOf(text));
  });
  context.afterCommit(() => {
    for (const task of ticked) announceTask({ ...source, task }, layers, { ...services, world, now });
  });
  const { copy_to } = settings;
  if (text === undefined) {
    context.notify(`Holdgate: ${path} is not synced. A plan is a readable file of at most ${MAX_PLAN_BYTES} bytes.`);
  } else if (copy_to) context.afterCommit(() => copyInto(copy_to, path, text, context));
}

export const planSync: Op<Context['settings']> = {
  name: 'plan_sync',
  tables: [Plans],

  record(context) {
    const { event, now } = context;
    if (event.kind === 'session_start') startedAt.update(context, (at) => (event.source === 'compact' && at) || now);
    else if (event.kind === 'stop') for (const plan of plansToRead(context)) sync(context, plan);
    for (const path of plansTouched(context)) {
      context.write((store) =>
        store.tables(Plans).claim(join(realPath(dirname(path)), basename(path)), projectSessionOf(context)),
      );
    }
  },
};
