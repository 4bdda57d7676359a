import * as v from 'valibot';
import type { SettingsOf } from '../../../schema/ops.ts';
import { plural } from '../../base/text.ts';
import { isKnown } from '../../base/unknown.ts';
import type { ToolCall } from '../../effects/call.ts';
import type { Event } from '../../engine/event.ts';
import type { Objection, Op, OpContext } from '../../engine/op.ts';
import { fileStamp } from '../../host/files.ts';
import { changesMade, fileChanges, isAmong, projectPath } from '../changed-files.ts';
import { digestOf, perEvent, sessionState, startsTurn } from '../session-state.ts';

type Context = OpContext<SettingsOf<'read_guard'>>;

const MAX_RANGES = 200;
/** Programs that put a file into the context. Searching or copying one does not. */
const VIEWERS = new Set<string | undefined>(['cat', 'head', 'tail', 'sed', 'nl', 'less', 'more', 'bat']);

const Reads = v.object({ ranges: v.array(v.tuple([v.string(), v.number()])), thisTurn: v.number() });

/** Each subagent has a context of its own, and so its own counts. */
const readsOf = ({ actor }: Event) => sessionState(`read_guard.${actor.id ?? ''}`, Reads, { ranges: [], thisTurn: 0 });

interface Read {
  paths: string[];
  /** The same for two calls that would show the same text. */
  range: string;
  /** How many of the paths count towards the turn's limit. */
  watched: number;
}

const RANGE_FIELDS = [
  'command',
  'offset',
  'limit',
  'pages',
  'start_line',
  'end_line',
  'startLine',
  'endLine',
  'view_range',
];

const partAskedFor = ({ input }: ToolCall): unknown[] => RANGE_FIELDS.map((name) => input[name]);

const readIn = perEvent(({ event, steps, settings, world }: Context): Read | undefined => {
  if (event.kind !== 'tool_call' || fileChanges(steps()).length > 0) return undefined;
  const { actions } = event.call;
  const isRead = actions.some(({ kind }) => kind === 'read');
  const paths = steps()
    .filter(({ via }) => via.length === 0)
    .flatMap((step) => (isRead || VIEWERS.has(step.run?.program) ? step.paths : []))
    .filter(({ access, real }) => access === 'read' && isKnown(real) && world.disk.kind(real) === 'file')
    .map(({ real }) => real);
  if (paths.length === 0) return undefined;
  // What else a command runs may print something new each time.
  const onlyShows = isRead || steps().every(({ run }) => VIEWERS.has(run?.program) || run?.program === 'cd');
  const range = onlyShows ? digestOf(JSON.stringify([paths, paths.map(fileStamp), partAskedFor(event.call)])) : '';
  return {
    paths,
    range: range.slice(0, 16),
    watched: paths.filter((path) => isAmong(settings.paths, path, world)).length,
  };
});

function objection(context: Context, read: Read): Objection | undefined {
  const { event, settings, world } = context;
  const { ranges, thisTurn } = readsOf(event).get(context);
  const earlier = new Map(ranges).get(read.range) ?? 0;
  const evidence = read.paths.map((path) => projectPath(path, world) ?? path).join(', ');
  const action = (wasWarned: boolean): Objection['action'] => (settings.strict && wasWarned ? 'deny' : 'warn');
  const found: Objection[] = [];
  if (earlier >= settings.max_repeats) {
    found.push({
      action: action(earlier > settings.max_repeats),
      reason: `This part of the file has been read ${plural(earlier, 'time')}, and has not changed.`,
      evidence,
      instead: 'The text from those reads is still in the context. Another range, or a search, is not affected.',
    });
  }
  if (read.watched > 0 && thisTurn + read.watched > settings.max_reads) {
    found.push({
      action: action(thisTurn > settings.max_reads),
      reason: `A turn reads at most ${plural(settings.max_reads, 'file')} under ${settings.paths.join(', ')}, and this makes ${thisTurn + read.watched}.`,
      evidence,
      instead: `A search finds the part that matters${event.actor.id ? '' : ', and each subagent has a count of its own'}.`,
    });
  }
  return found.find(({ action }) => action === 'deny') ?? found[0];
}

export const readGuard: Op<SettingsOf<'read_guard'>> = {
  name: 'read_guard',
  gate(context) {
    const read = readIn(context);
    return read && objection(context, read);
  },
  record(context) {
    const { event, outcome } = context;
    const reads = readsOf(event);
    const read = outcome.verdict?.action !== 'deny' && readIn(context);
    const forgets = event.kind === 'pre_compact' || (event.kind === 'session_start' && event.source !== 'resume');
    if (read && (read.range || read.watched > 0)) {
      reads.update(context, ({ ranges, thisTurn }) => {
        const counts = new Map(ranges);
        if (read.range) counts.set(read.range, (counts.get(read.range) ?? 0) + 1);
        return { ranges: [...counts].slice(-MAX_RANGES), thisTurn: thisTurn + read.watched };
      });
    } else if (forgets || changesMade(context).length > 0) {
      reads.reset(context);
    } else if (startsTurn(context) && reads.get(context).thisTurn > 0) {
      reads.update(context, (state) => ({ ...state, thisTurn: 0 }));
    }
  },
};
