// Notices when a program that could not be read has changed a protected file. Before the call only the time is noted,
// since the agent waits. What the files held is kept up to date in the background.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { SettingsOf } from '../../../schema/ops.ts';
import { isWithin } from '../../base/paths.ts';
import { oneLine, truncate } from '../../base/text.ts';
import type { Objection, Op, OpContext } from '../../engine/op.ts';
import { realDisk } from '../../host/disk.ts';
import { fileChanges, goesAhead, projectPath, stepsThatChange } from '../changed-files.ts';
import {
  Archive,
  Collector,
  callStarts,
  callTag,
  changedAt,
  headerOf,
  inBackground,
  isIntact,
  runsUnreadCode,
  type SavedFile,
  shortId,
  statOf,
  surroundingsOf,
  tripped,
} from '../undo/index.ts';
import { isNamedBy, leadsTo, type Pattern, patternsOf, ruleBrokenBy } from './protected-paths.ts';

type Context = OpContext<SettingsOf<'tripwire'>>;

const LIMITS = { bytes: 100_000_000, ms: 60_000 };
/** For the first call in a project, or any without a relay, which has to wait for the list. */
const FIRST_LIST_MS = 2000;
const MOST_REPORTED = 200;
const MOST_NAMED = 5;

const started = callStarts('tripwire.started');

/** The lists that this process keeps up to date. A hook with no relay has none, since it ends before it could. */
const keptFresh = new Set<string>();

const pathOfList = ({ services, world }: Context): string => new Archive(services.home).pathOfProtected(world.roots[0]);

/** Calls `visit` for each path that the patterns name beneath a folder, and for each folder on the way. */
async function walk(
  folder: string,
  patterns: readonly Pattern[],
  visit: (path: string) => Promise<void>,
): Promise<void> {
  await visit(folder);
  for (const path of realDisk.list(folder).map((name) => join(folder, name))) {
    if (leadsTo(patterns, path) && realDisk.kind(path) === 'directory') await walk(path, patterns, visit);
    else if (isNamedBy(patterns, path)) await visit(path);
  }
}

async function listProtected(context: Context, ms: number): Promise<void> {
  const around = surroundingsOf(context);
  const path = pathOfList(context);
  const earlier = new Map(around.archive.read(path)?.files.map((file) => [file.path, file.state]));
  const collector = new Collector(around, { ...LIMITS, ms, earlier });
  const patterns = patternsOf(context.layers, context.world);
  await collector.attempt(async () => {
    for (const folder of new Set(patterns.map((pattern) => pattern.folder)))
      await walk(folder, patterns, (one) => collector.addEntry(one));
  });
  if (statOf(context.world.roots[0]))
    around.archive.write(path, { ...headerOf(context), origin: 'checkpoint', ...collector.contents });
}

/** The listed files that have changed since `start`, and the protected ones that are new, each as it was before. */
async function changesSince(start: number, listed: readonly SavedFile[], context: Context): Promise<SavedFile[]> {
  const touched = listed.filter(({ path }) => changedAt(path) >= start);
  if (touched.length === 0) return [];
  const changes: SavedFile[] = [];
  const known = new Set(listed.map(({ path }) => path));
  const patterns = patternsOf(context.layers, context.world);
  const noteNew = async (path: string): Promise<void> => {
    if (isNamedBy(patterns, path) && changedAt(path) >= start) changes.push({ path, state: { type: 'absent' } });
  };
  for (const file of touched) {
    if (!(await isIntact(file))) changes.push(file);
    else if (file.state.type === 'folder') {
      for (const path of realDisk.list(file.path).map((name) => join(file.path, name))) {
        if (known.has(path)) continue;
        await (leadsTo(patterns, path) && realDisk.kind(path) === 'directory'
          ? walk(path, patterns, noteNew)
          : noteNew(path));
      }
    }
  }
  return changes;
}

/** Whether git has pulled or checked out since `start`, whichever program asked it to. A commit does not count. */
function headMovedSince(start: number, { world }: Context): boolean {
  const log = join(world.repository(world.cwd)?.gitDir ?? '/nonexistent', 'logs/HEAD');
  if ((statOf(log)?.mtimeMs ?? 0) < start) return false;
  return !/\tcommit[^\n]*\n?$/.test(readFileSync(log, 'utf8').slice(-1000));
}

/** An agent rewrites its own settings when its user answers a question, so there only the hooks count. */
function keepsHooks({ path, state }: SavedFile, context: Context): boolean {
  const marksIn = (file: string): string =>
    String(realDisk.readText(file, LIMITS.bytes)?.match(/holdgate-hook|\w*hooks\w*\W+(?:true|false)/gi) ?? '');
  return (
    marksIn(path) === (state.type === 'file' ? marksIn(surroundingsOf(context).archive.pathOfCopy(state.copy)) : '')
  );
}

async function check(context: Context): Promise<Objection | undefined> {
  const { event, world } = context;
  if (event.kind !== 'tool_result') return undefined;
  const start = started.of(context, callTag(context, event.call));
  if (start === undefined) return undefined;
  const { archive } = surroundingsOf(context);
  const changes = await changesSince(start, archive.read(pathOfList(context))?.files ?? [], context);
  if (changes.length === 0) return undefined;

  const steps = context.steps();
  const gitCommands = steps.flatMap(({ run }) => (run?.program === 'git' ? (run.operands[0] ?? []) : []));
  // These bring uncommitted changes back, which nothing tells from a program's.
  if (gitCommands.some((command) => /^(?:stash|apply|am)$/.test(command))) return undefined;
  const isGitAtWork =
    gitCommands.some((command) =>
      /^(?:pull|checkout|switch|merge|rebase|restore|reset|revert|cherry-pick)$/.test(command),
    ) || headMovedSince(start, context);
  const isGitsDoing = (path: string): boolean =>
    isGitAtWork && (realDisk.kind(path) !== 'file' || (world.repository(dirname(path))?.isCommitted(path) ?? false));
  const judged = fileChanges(steps);
  const scripts = steps.filter((step) => step.via.length > 0 && runsUnreadCode(step));
  const inTurn = [...new Map(scripts.map((step) => [step.via.map(({ path }) => path).join(), step])).values()];

  const broken = changes.slice(0, MOST_REPORTED).flatMap((file) => {
    if (judged.some(({ real }) => isWithin(file.path, real)) || isGitsDoing(file.path)) return [];
    const violation = ruleBrokenBy(file.path, statOf(file.path) ? 'write' : 'delete', inTurn, context);
    return violation && !(violation.rule === 'safety/hook-settings' && keepsHooks(file, context))
      ? { file, violation }
      : [];
  });
  const [first] = broken;
  if (!first) return undefined;

  const files = [...broken.map(({ file }) => file), ...changes.slice(MOST_REPORTED)];
  const save = {
    ...headerOf(context, event.call),
    origin: 'checkpoint' as const,
    files,
    staged: [],
    refs: [],
    checkouts: [],
    gaps: [],
  };
  archive.write(archive.pathOfSave(save), save);
  tripped.set(event, new Set(files.map(({ path }) => path)));
  const names = files.map(({ path }) => projectPath(path, world) ?? path);
  const named =
    names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '');
  const restore = `\`holdgate undo restore ${shortId(save.id)}\``;
  const { rule, reason, suppressed } = first.violation;
  if (context.enforced && !suppressed)
    context.notify(
      `Holdgate: a command changed ${oneLine(named)}, which the rule ${rule} protects. ${restore} puts it back.`,
    );
  return {
    action: 'warn',
    rule,
    isAfterTheFact: true,
    reason: `The command that just ran changed a protected path. ${reason}`,
    evidence: `${truncate(save.command, 200)} (changed ${named})`,
    instead: `Do not run it again. Tell the user, who can put it back with ${restore}.`,
  };
}

export const tripwire: Op<SettingsOf<'tripwire'>> = {
  name: 'tripwire',
  gate: check,

  async record(context) {
    const { event } = context;
    const list = pathOfList(context);
    if (event.kind === 'tool_call') {
      if (!goesAhead(context) || !context.steps().some(runsUnreadCode)) return;
      if (!keptFresh.has(list) || !statOf(list)) await listProtected(context, FIRST_LIST_MS);
      keptFresh.add(list);
      started.note(context, callTag(context, event.call));
      return;
    }
    if (event.kind === 'tool_result') {
      const tag = callTag(context, event.call);
      if (started.of(context, tag) !== undefined) started.forget(context, tag);
      else if (stepsThatChange(context.steps()).length === 0) return;
    } else if (event.kind !== 'prompt' && event.kind !== 'session_start') return;
    keptFresh.add(list);
    inBackground(list, () => listProtected(context, LIMITS.ms));
  },
};
