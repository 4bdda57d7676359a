// Keeps a copy of what a call is about to destroy. The copy is pending until the call ends, when it is cut down to
// what the call really took.
import { linkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { timePrefixedId } from '../../../schema/bytes.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { messageOf } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { oneLine, plural } from '../../base/text.ts';
import { isKnown } from '../../base/unknown.ts';
import type { ToolCall } from '../../effects/call.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { PathEffect, Step } from '../../effects/step.ts';
import type { Op, OpContext, Saved } from '../../engine/op.ts';
import { ensurePrivateFolder, removeFile } from '../../host/files.ts';
import { isCommittedStep } from '../../rules/committed-steps.ts';
import { expectCalls } from '../caller.ts';
import { fileChanges, isTemporary, projectPath, stepsThatChange } from '../changed-files.ts';
import { Archive, type Contents, type Save, shortId, tagOf } from './archive.ts';
import { callStarts, changedAt } from './call-start.ts';
import { isDestroyed, runsUnreadCode, scheduleCheckpoint } from './checkpoint.ts';
import { Collector, type Surroundings, statOf } from './collector.ts';
import { differences, isEmpty } from './compare.ts';
import { risksOf } from './risks.ts';
import { takenByUnreported } from './unreported.ts';

// The tripwire keeps its copies here too, so that one command restores both.
export { Archive, type SavedFile, shortId } from './archive.ts';
export { callStarts, changedAt } from './call-start.ts';
export { inBackground, runsUnreadCode } from './checkpoint.ts';
export { Collector, statOf } from './collector.ts';
export { isIntact } from './compare.ts';

type Context = OpContext<unknown>;

const MAX_COMMAND_LENGTH = 500;
/** With these, git itself moves uncommitted work about, so a file that has gone is no sign of a loss. */
const MOVES_WORK =
  /^(?:stash|checkout|switch|reset|restore|clean|pull|merge|rebase|commit|apply|am|cherry-pick|revert)$/;

const started = callStarts('undo.started');

/** The files that the tripwire has saved and reported for an event, so that the checkpoint does not do so again. */
export const tripped = new WeakMap<Context['event'], ReadonlySet<string>>();

export const surroundingsOf = ({ services, world }: Context): Surroundings => ({
  archive: new Archive(services.home),
  world,
  env: services.env,
});

/** Names a pending save for its session and its call, so that the call's result finds it. */
const sessionTag = ({ event }: Context): string => tagOf(event.session);
export const callTag = (context: Context, call: ToolCall): string =>
  `${sessionTag(context)}.${tagOf(JSON.stringify(call.actions.map((action) => ({ ...action, content: undefined }))))}`;

export function headerOf({ event, now, world }: Context, call?: ToolCall): Omit<Save, keyof Contents | 'origin'> {
  const parts = (call?.actions ?? []).map((action) =>
    action.kind === 'shell'
      ? action.command
      : `${call?.tool} ${'path' in action ? (projectPath(action.path, world) ?? action.path) : ''}`,
  );
  const command = oneLine(excerpt(parts.join('; ').slice(0, 100 * MAX_COMMAND_LENGTH), MAX_COMMAND_LENGTH));
  return { format: 1, id: timePrefixedId(now), at: now, project: world.roots[0], command, session: event.session };
}

function isWorthACopy({ access, real, loses }: PathEffect, step: Step, { world }: Context): boolean {
  const isRewritten = step.paths.some((other) => other.access === 'read' && other.real === real);
  if (access === 'write' && (real.endsWith('.log') || !(loses || isRewritten))) return false;
  if (real[0] !== '/' || isTemporary(real, world)) return false;
  // A project's own scripts rewrite what they generate at every run. The checkpoint covers what they get wrong.
  return (access === 'delete' && isKnown(real)) || !isCommittedStep(step, world);
}

export function describeContents({ files, staged, refs }: Contents): string {
  const count = new Set([...files.filter(({ state }) => state.type !== 'folder'), ...staged].map(({ path }) => path))
    .size;
  const stashes = refs.filter(({ stashMessage }) => stashMessage !== undefined).length;
  const named = refs
    .filter(({ stashMessage }) => stashMessage === undefined)
    .map(({ name }) => name.replace(/^refs\/heads\//, 'branch ').replace(/^refs\/tags\//, 'tag '));
  const parts = [
    count > 0 && plural(count, 'file'),
    ...named,
    stashes > 0 && (stashes === 1 ? '1 stash' : `${stashes} stashes`),
  ];
  return (
    parts.filter(Boolean).join(', ') || (files.length > 0 ? plural(files.length, 'folder') : 'the committed files')
  );
}

/** `excusing` are the steps that a rule would stop, and that must therefore be saved in full. */
async function saveAtRisk(context: Context, call: ToolCall, excusing: readonly Step[]): Promise<Saved | undefined> {
  const around = surroundingsOf(context);
  // A policy's `tools` can give a call steps that only that policy sees.
  const steps = [...new Set([...stepsThatChange(context.steps()), ...excusing])];
  const risks = risksOf(steps, excusing, (effect, step) => isWorthACopy(effect, step, context));
  // Most calls end here, before their command is redacted for the header.
  if (risks.length === 0 && excusing.length === 0) return undefined;
  const collector = new Collector(around);
  for (const risk of risks) await collector.add(risk);
  const { contents } = collector;
  const overwrites =
    call.actions.some(({ kind }) => kind === 'shell') &&
    steps.some(({ run, paths }) => run?.program !== 'git' && paths.some(({ access }) => access === 'write'));
  const save: Save = { ...headerOf(context, call), origin: 'call', overwrites, ...contents };
  const gaps = [...contents.gaps];
  try {
    if (!isEmpty(contents))
      around.archive.write(around.archive.pathOfPending(`${save.id}.${callTag(context, call)}`), save);
  } catch (error) {
    gaps.push(messageOf(error));
  }
  if (gaps.length > 0) {
    const problem = `No whole copy could be made of what this would destroy: ${excerpt(gaps.join('; '), 300)}.`;
    if (excusing.length === 0) context.notify(`Holdgate: ${problem}`);
    return { problem };
  }
  const line = isEmpty(contents)
    ? 'Holdgate let this pass, since it destroys nothing that git cannot give back.'
    : `Holdgate saved ${describeContents(contents)} before this call. \`${context.services.command()} undo restore ${shortId(save.id)}\` brings back what it takes.`;
  return { id: save.id, line };
}

/** A hard link keeps the checkpoint as it was before the call, whatever refreshes it meanwhile. */
function holdCheckpoint(context: Context, call: ToolCall): void {
  const around = surroundingsOf(context);
  const checkpoint = around.archive.pathOfCheckpoint(context.world.roots[0]);
  const held = around.archive.pathOfPending(`checkpoint.${callTag(context, call)}`);
  started.note(context, callTag(context, call));
  try {
    if (statOf(held)?.ino === (statOf(checkpoint)?.ino ?? 0)) return;
    ensurePrivateFolder(dirname(held));
    removeFile(held);
    linkSync(checkpoint, held);
  } catch {
    scheduleCheckpoint(around);
  }
}

/** What the checkpoint has and the call destroyed, apart from what its own steps account for. */
async function settleCheckpoint(checkpoint: Save, context: Context, call: ToolCall): Promise<Save> {
  const around = surroundingsOf(context);
  const steps = context.steps();
  const accounted = fileChanges(steps.filter((step) => !isCommittedStep(step, context.world)));
  const start = started.of(context, callTag(context, call)) ?? 0;
  const isNews = ({ path }: { path: string }): boolean =>
    changedAt(path) >= start && !tripped.get(context.event)?.has(path);
  const files = steps.some(({ run }) => run?.program === 'git' && MOVES_WORK.test(run.operands[0] ?? ''))
    ? []
    : checkpoint.files.filter(({ path }) => !accounted.some(({ real }) => isWithin(path, real)));
  const changed = await differences({ ...checkpoint, files, gaps: [] }, around);
  return {
    ...checkpoint,
    ...headerOf(context, call),
    ...changed,
    files: changed.files.filter((file) => isNews(file) && isDestroyed(file, around)),
  };
}

/** Cuts each pending save whose name has this tag down to what was taken. */
async function settle(context: Context, tag: string, call?: ToolCall): Promise<void> {
  const around = surroundingsOf(context);
  const { archive } = around;
  const written = new Set<string>();
  for (const path of archive.list('pending').filter((one) => basename(one).includes(`.${tag}`))) {
    const pending = archive.read(path);
    // Without its call's result, nobody knows who changed the checkpoint's files.
    const save =
      pending?.origin === 'checkpoint'
        ? call && (await settleCheckpoint(pending, context, call))
        : pending &&
          (call ? { ...pending, ...(await differences(pending, around)) } : await takenByUnreported(pending, around));
    // The relay and the fallback may both have saved for one call.
    const contents = JSON.stringify([save?.files.map(({ path }) => path), save?.refs]);
    if (save && !isEmpty(save) && !written.has(contents)) {
      written.add(contents);
      archive.write(archive.pathOfSave(save), save);
      if (save.origin === 'checkpoint') {
        context.notify(
          `Holdgate: that command destroyed ${describeContents(save)} of uncommitted work. \`holdgate undo show ${shortId(save.id)}\` shows the copy.`,
        );
      }
    }
    removeFile(path);
  }
}

export const undo: Op<SettingsOf<'undo'>> = {
  name: 'undo',
  impliedBy: ({ rules }) => rules.some(({ id }) => id.startsWith('safety/')),

  save: (context, excusing) =>
    context.event.kind === 'tool_call' ? saveAtRisk(context, context.event.call, excusing) : undefined,

  async record(context) {
    const { event, outcome, steps } = context;
    expectCalls('undo', context);
    if (event.kind === 'tool_call') {
      if (outcome.verdict?.action !== 'deny' && steps().some(runsUnreadCode)) holdCheckpoint(context, event.call);
    } else if (event.kind === 'tool_result') {
      if (!event.unfinished) await settle(context, callTag(context, event.call), event.call);
      if (steps().some(runsUnreadCode) || stepsThatChange(steps()).length > 0)
        scheduleCheckpoint(surroundingsOf(context));
    } else if (event.kind === 'prompt' || event.kind === 'session_start' || event.kind === 'session_end') {
      await settle(context, sessionTag(context));
      if (event.kind !== 'session_end') scheduleCheckpoint(surroundingsOf(context));
    }
  },
};
