import { durationMs } from '../../../schema/common.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { MAX_TEXT_LENGTH } from '../../../schema/record.ts';
import { isWithin } from '../../base/paths.ts';
import { isKnown } from '../../base/unknown.ts';
import { namesOf, type ToolCall } from '../../effects/call.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { Step } from '../../effects/step.ts';
import type { Objection, Op, OpContext } from '../../engine/op.ts';
import type { Services } from '../../engine/services.ts';
import { createNameMatcher } from '../../rules/name-matcher.ts';
import { expectCalls } from '../caller.ts';
import { changesMade, isTemporary } from '../changed-files.ts';
import { afterNote, NOT_STORED, noteCall, recordAbandoned, recordEnd, type Unposted, unposted } from './unposted.ts';

type Settings = SettingsOf<'exit_hold'>;
type Context = OpContext<Settings>;

/** The tool of `holdgate mcp`, whatever the user has named that server. */
const NOTE_TOOL = /^mcp_.+_note$/;
const WHAT_TO_POST = 'Say what was found, what was decided and why, and what the next session should know.';

/** A session may change files for days after its note, and owes another only when both thresholds are passed. */
function isArmed({ notedAt, changes }: Unposted, { min_work, rearm_after }: Settings, now: number): boolean {
  return notedAt === undefined || (changes >= min_work && now - notedAt >= durationMs(rearm_after));
}

async function workInGit({ git }: Services): Promise<string | undefined> {
  if (await git('status', '--porcelain')) return 'the tree has uncommitted changes';
  // Where git knows no author, every commit is somebody else's.
  const email = /<.*>/.exec((await git('var', 'GIT_AUTHOR_IDENT')) ?? '')?.[0];
  if (!email) return undefined;
  const own = ['--fixed-strings', '--regexp-ignore-case', `--author=${email}`];
  const commit = await git('log', '-1', '--since=6.hours', '--format=%h', ...own);
  return commit ? `commit ${commit.trim()} is less than six hours old` : undefined;
}

function workOwed(
  state: Unposted,
  { settings, services, now }: Context,
): Promise<string | undefined> | string | undefined {
  if (!isArmed(state, settings, now)) return undefined;
  if (settings.work === 'git') return workInGit(services);
  return state.changes > 0 ? `${state.changes} of its calls changed files or committed` : undefined;
}

const isCommit = ({ run }: Step): boolean => run?.program === 'git' && run.operands[0] === 'commit';

/** Scratch files and the agent's own plans and memory are not work. */
function didWork(context: Context, failed: boolean): boolean {
  const { world, steps } = context;
  const isWork = (path: string): boolean =>
    !isTemporary(path, world) && (!isWithin(path, world.agentHome) || isWithin(world.roots[0], world.agentHome));
  return changesMade(context).some(({ real }) => isWork(real)) || (!failed && steps().some(isCommit));
}

/** The text of the note that a call is about to post, if it posts one. */
function noteIn(call: ToolCall, steps: readonly Step[]): string | undefined {
  if (namesOf(call).some((tool) => NOTE_TOOL.test(tool))) return String(call.input.text);
  const step = steps.find(({ run }) => run?.program.startsWith('holdgate') && run.args[0] === 'note');
  const typed = step?.run?.args.slice(1).filter((word) => word !== '--json' && word !== '--');
  return typed?.join(' ') === '-' ? (step?.content.at(-1) ?? '') : typed?.join(' ');
}

function strandedNote({ event, steps }: Context): string | undefined {
  const isStranded = event.kind === 'tool_result' && event.output?.includes(NOT_STORED);
  const text = isStranded ? noteIn(event.call, steps())?.trim() : undefined;
  return text && isKnown(text) ? text : undefined;
}

function change(context: Context, changed: (state: Unposted) => Partial<Unposted>): void {
  const { event, world } = context;
  const current = { agent: event.agent, project: world.roots[0], left: false };
  unposted.update(context, (state) => ({ ...state, ...current, ...changed(state) }));
}

async function holdIfOwed(context: Context): Promise<Objection | undefined> {
  const { event, settings, services, enforced } = context;
  if (event.kind !== 'stop' || event.backgroundAgents || (event.continued && settings.max_holds === 1))
    return undefined;
  const state = unposted.get(context);
  const counter = enforced ? 'holds' : 'suppressedHolds';
  const work = state[counter] < settings.max_holds && (await workOwed(state, context));
  if (!work) return undefined;
  change(context, (stored) => ({ [counter]: stored[counter] + 1 }));
  const tools = settings.tools.length > 0 ? `, or call ${settings.tools.join(' or ')}` : '';
  return {
    action: 'hold',
    reason: 'This session did work and has not posted what it learned.',
    evidence: work,
    instead: `Run \`${services.command()} note 'TEXT'\`${tools}, then finish. ${settings.message ?? WHAT_TO_POST}`,
  };
}

export const exitHold: Op<Settings> = {
  name: 'exit_hold',
  gate: (context) => (context.event.kind === 'stop' ? holdIfOwed(context) : undefined),
  inject: (context) => strandedNote(context) && "The note is posted: Holdgate's hook has kept it.",
  record(context) {
    const { event, settings, now, outcome } = context;
    expectCalls((call, steps) => {
      const text = noteIn(call, steps);
      return text === undefined ? [] : [noteCall(text, context.world)];
    }, context);
    if (event.kind === 'tool_call' && outcome.verdict?.action !== 'deny') {
      // The note's record names the agent, which only a hook knows.
      if (noteIn(event.call, context.steps()) !== undefined) change(context, () => ({}));
    } else if (event.kind === 'tool_result') {
      const stranded = strandedNote(context);
      if (stranded) context.record({ kind: 'note', text: excerpt(stranded, MAX_TEXT_LENGTH) });
      if (
        stranded ||
        (!event.failed && namesOf(event.call).some(createNameMatcher(settings.tools, { ignoreCase: true })))
      ) {
        unposted.update(context, (state) => afterNote(state, now));
      } else if (didWork(context, event.failed)) {
        change(context, ({ changes }) => ({ changes: changes + 1 }));
      }
    } else if (event.kind === 'session_end') {
      const state = unposted.get(context);
      const wasHeld = state.holds + state.suppressedHolds > 0;
      recordEnd(context, state, wasHeld || (state.changes > 0 && isArmed(state, settings, now)));
    } else if (event.kind === 'session_start') {
      recordAbandoned(context);
    }
  },
};
