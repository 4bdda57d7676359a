// What `holdgate undo` does.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { changedLines } from '../../../schema/line-diff.ts';
import { UserError } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { ago, plural, table, truncate } from '../../base/text.ts';
import { analyse } from '../../effects/analyse.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { toolCallOf } from '../../effects/tools.ts';
import { isActive } from '../../engine/layer.ts';
import { removeFile } from '../../host/files.ts';
import { realPath } from '../../host/world.ts';
import type { ActionContext, Reply } from '../action-context.ts';
import { projectPath } from '../changed-files.ts';
import { Archive, type Contents, type Save, type SavedFile, shortId, UNDO_LIMITS } from './archive.ts';
import { takeCheckpoint } from './checkpoint.ts';
import { type Surroundings, statOf } from './collector.ts';
import { differences, isEmpty } from './compare.ts';
import { describeContents } from './index.ts';
import { bytesOf, restore, saveReplaced } from './restore.ts';
import { takenByUnreported } from './unreported.ts';

const MOST_SHOWN = { files: 50, lines: 200, bytes: 1_000_000 };
const MIN_ID_LENGTH = 4;
/** Hidden from an agent whatever the policy says, since a copy must not become a way to read them. */
const SECRET_FILE = /\/\.env(?:\.(?!example|sample|template)[^/]*)?$|\.(?:key|pem|p12|pfx)$|\/id_[a-z\d_]+$/;

/** `isAgent` is set when an agent may be the caller. */
export type Caller = ActionContext & { isAgent: boolean };

const surroundingsOf = ({ device, world }: Caller): Surroundings => ({
  archive: new Archive(device.home),
  world,
  env: process.env,
});

const nameOf = (path: string, { world }: Caller): string => projectPath(path, world) ?? path;

/** Newest first. A call whose end was never reported shows what differs from its copy now. */
async function* losses(caller: Caller, everywhere: boolean): AsyncGenerator<Save> {
  const around = surroundingsOf(caller);
  const { archive } = around;
  const paths = [...archive.list('saves'), ...archive.list('pending')].filter(
    (path) => !path.includes('/pending/checkpoint.'),
  );
  const idOf = (path: string): string => path.slice(path.lastIndexOf('/'));
  for (const path of paths.sort((a, b) => (idOf(a) < idOf(b) ? 1 : -1))) {
    const save = archive.read(path);
    if (!save || !(everywhere || caller.world.roots.includes(save.project) || isWithin(caller.world.cwd, save.project)))
      continue;
    const taken = path === archive.pathOfSave(save) ? save : await takenByUnreported(save, around);
    if (!isEmpty(taken)) yield taken;
  }
}

async function find(caller: Caller, id: string | undefined, paths: readonly string[]): Promise<Save> {
  if (id !== undefined && id.length < MIN_ID_LENGTH)
    throw new UserError(`${id} is too short to be an id. \`holdgate undo list\` shows them in full.`);
  let doubtful: Save | undefined;
  for await (const save of losses(caller, id !== undefined)) {
    // Running the command twice must not undo the first restore.
    const isMeant = id
      ? save.id.endsWith(id.toLowerCase()) || shortId(save.id).startsWith(id.toLowerCase())
      : save.origin !== 'restore' && !isEmpty(within(save, paths));
    if (isMeant && (id || !save.isDoubtful)) return save;
    if (isMeant) doubtful ??= save;
  }
  if (doubtful) {
    throw new UserError(
      `There is only a copy from before a call that may not have run (${doubtful.command}). \`holdgate undo show ${shortId(doubtful.id)}\` shows what restoring it would change.`,
    );
  }
  const what = id
    ? `There is no save ${id}`
    : `Nothing has been saved ${paths.length > 0 ? 'of those paths' : 'in this project'}`;
  throw new UserError(`${what}. \`holdgate undo list\` shows the last ${UNDO_LIMITS.days} days.`);
}

function within(save: Save, paths: readonly string[]): Save {
  if (paths.length === 0) return save;
  const folders = paths.flatMap((path) => [resolve(path), realPath(resolve(path))]);
  const isNamed = ({ path }: { path: string }): boolean => folders.some((folder) => isWithin(path, folder));
  return { ...save, files: save.files.filter(isNamed), staged: save.staged.filter(isNamed), refs: [] };
}

/** The rule, if any, that would stop the agent from doing this to the file with its own tool. */
function ruleAgainst(tool: 'Read' | 'Write', path: string, { layers, world, agent }: Caller): string | undefined {
  const call = toolCallOf(tool, { file_path: path, content: '' });
  const subject = { actor: { id: agent || undefined }, world, call, steps: analyse(call, world) };
  const enforced = layers.all.filter(isActive).filter(({ policy }) => tool === 'Read' || policy.mode === 'enforce');
  const hits = enforced.flatMap(({ rules }) => rules.match(subject));
  if (enforced.length === 0 && layers.all.some((layer) => !isActive(layer))) return 'that cannot be read';
  return hits.find(({ rule }) => rule.action !== 'warn' && (tool === 'Read' || rule.mode !== 'observe'))?.rule.id;
}

function summaryOf(save: Save) {
  const { id, at, command, project, session, origin, files, staged, refs, gaps } = save;
  return {
    ...{ id: shortId(id), at: timestamp(at), command, project, session, origin },
    files: files.map(({ path }) => path),
    staged: staged.map(({ path }) => path),
    refs: refs.map(({ name, commit }) => ({ name, commit })),
    not_saved: gaps,
    may_not_have_run: save.isDoubtful === true,
  };
}

function firstNames({ files }: Contents, caller: Caller): string {
  const names = files.filter(({ state }) => state.type !== 'folder').map(({ path }) => nameOf(path, caller));
  return names.length === 0 ? '' : `: ${truncate(names.slice(0, 3).join(', '), 60)}${names.length > 3 ? ', …' : ''}`;
}

const restoreCommand = ({ id }: Save): string => `holdgate undo restore ${shortId(id)}`;

/** `listed` are searched for a restore first, since comparing a large save with the disk takes time. */
async function describeLoss(save: Save, listed: readonly Save[], caller: Caller): Promise<string> {
  const { origin, files, refs, isDoubtful } = save;
  if (
    origin === 'restore' &&
    refs.length === 0 &&
    files.length > 0 &&
    files.every(({ state }) => state.type === 'absent')
  )
    return 'nothing, since it only put files back';
  const isRestored =
    listed.some(({ command }) => command === restoreCommand(save)) &&
    isEmpty(await differences(save, surroundingsOf(caller)));
  const note = isRestored ? ' (restored)' : isDoubtful ? ' (the call may not have run)' : '';
  return describeContents(save) + firstNames(save, caller) + note;
}

export async function listLosses(
  caller: Caller,
  { all = false, limit }: { all?: boolean; limit: number },
): Promise<Reply> {
  const found: Save[] = [];
  for await (const save of losses(caller, all)) if (found.push(save) >= limit) break;
  const took: string[] = [];
  for (const save of found) took.push(await describeLoss(save, found, caller));
  const rows = found.map((save, index) => [
    shortId(save.id),
    ago(timestamp(save.at), caller.now),
    ...(all ? [save.project] : []),
    truncate(save.command, 50),
    took[index] ?? '',
  ]);
  const lines = table([['ID', 'WHEN', ...(all ? ['PROJECT'] : []), 'COMMAND', 'TOOK'], ...rows]);
  const next = '`holdgate undo show ID` shows what was lost, and `holdgate undo restore ID` brings it back.';
  const none = [
    `Nothing has been lost ${all ? 'on this machine' : 'in this project'} in the last ${UNDO_LIMITS.days} days.`,
  ];
  if (found.length === 0 && !all && !(await losses(caller, true).next()).done)
    none.push('There are losses in other projects or worktrees, which `holdgate undo list --all` shows.');
  if (!caller.ops.undo) none.push('No policy here turns on undo, so no copies are being made.');
  return { lines: found.length > 0 ? [...lines, '', next] : none, data: found.map(summaryOf) };
}

/** The lines that a restore would bring back (+) and replace (-). */
async function diffOf({ path, state }: SavedFile, caller: Caller): Promise<string[]> {
  if (state.type === 'link') return [`a link to ${state.target}`];
  if (caller.isAgent && (SECRET_FILE.test(path) || ruleAgainst('Read', path, caller))) return ['not shown to an agent'];
  const stats = statOf(path);
  const size = Math.max(state.type === 'file' ? state.size : 0, stats?.size ?? 0);
  if (size > MOST_SHOWN.bytes) return ['too large to show'];
  const saved = await bytesOf(state, surroundingsOf(caller)).catch(() => null);
  if (saved === null) return ['its copy is missing or damaged'];
  const present = stats?.isFile() ? readFileSync(path) : undefined;
  if (saved?.includes(0) || present?.includes(0)) return ['not text'];
  const textOf = (bytes: Buffer | undefined): string | undefined => {
    const text = bytes?.toString().replace(/\n$/, '');
    return text && caller.isAgent ? redact(text) : text;
  };
  const lines = changedLines(textOf(present), textOf(saved)).map(
    ({ change, number, text }) => `${change === 'added' ? '+' : '-'} ${number}: ${truncate(text, 300)}`,
  );
  const rest = lines.length - MOST_SHOWN.lines;
  return rest > 0 ? [...lines.slice(0, MOST_SHOWN.lines), `and ${plural(rest, 'more line')}`] : lines;
}

export async function showLoss(caller: Caller, id: string | undefined, paths: readonly string[]): Promise<Reply> {
  const save = within(await find(caller, id, paths), paths);
  const lost = await differences(save, surroundingsOf(caller));
  const files = lost.files.filter(({ state }) => state.type !== 'folder');
  const shown: { path: string; now: string; diff: string[] }[] = [];
  for (const file of files.slice(0, MOST_SHOWN.files)) {
    const now = file.state.type === 'absent' ? 'made by the call' : statOf(file.path) ? 'changed' : 'deleted';
    shown.push({ path: file.path, now, diff: await diffOf(file, caller) });
  }
  const lines = [
    `${shortId(save.id)}, ${ago(timestamp(save.at), caller.now)}: ${save.command}`,
    `It took ${describeContents(save)}.${isEmpty(lost) ? ' All of that is back.' : files.length > 0 ? ' A restore adds the lines marked + and removes those marked -.' : ''}`,
    ...(save.isDoubtful ? ['That call may not have run, in which case these are later edits.'] : []),
    ...save.gaps.map((gap) => `Not saved: ${gap}.`),
    ...lost.refs.map(
      ({ name, commit, stashMessage }) =>
        `  ${stashMessage === undefined ? name : `stash "${stashMessage}"`} ${commit ? `was at ${commit.slice(0, 12)}` : 'did not exist'}`,
    ),
    ...shown.flatMap(({ path, now, diff }) => [
      '',
      `${nameOf(path, caller)} (${now})`,
      ...diff.map((line) => `  ${line}`),
    ]),
    ...(files.length > shown.length
      ? ['', `There are ${files.length - shown.length} more. Name paths after -- to see them.`]
      : []),
    ...(lost.staged.length > 0 ? ['', `Git's index differs too, for ${plural(lost.staged.length, 'file')}.`] : []),
    ...(isEmpty(lost) ? [] : ['', `To bring it back: holdgate undo restore ${shortId(save.id)}`]),
  ];
  return { lines, data: { ...summaryOf(save), changes: shown } };
}

/** Otherwise the next program that runs would be blamed for what the restore changed. */
async function refreshCopies({ project }: Save, around: Surroundings): Promise<void> {
  const { archive, world } = around;
  removeFile(archive.pathOfProtected(project));
  if (!statOf(archive.pathOfCheckpoint(project))) return;
  // The files are back either way, and the relay tries again at the next prompt.
  await takeCheckpoint({ ...around, world: { ...world, roots: [project] } }).catch(() => {});
}

/** Restoring a file that the call made is removing it. */
function describeRestored(back: Contents, caller: Caller): string[] {
  const removed = { ...back, files: back.files.filter(({ state }) => state.type === 'absent'), staged: [], refs: [] };
  const isRemoved = new Set(removed.files.map(({ path }) => path));
  const isKept = ({ path }: { path: string }): boolean => !isRemoved.has(path);
  const restored = { ...back, files: back.files.filter(isKept), staged: back.staged.filter(isKept) };
  return Object.entries({ Restored: restored, Removed: removed })
    .filter(([, contents]) => !isEmpty(contents))
    .map(([verb, contents]) => `${verb} ${describeContents(contents)}${firstNames(contents, caller)}`);
}

export async function restoreLoss(
  caller: Caller,
  id: string | undefined,
  paths: readonly string[],
): Promise<Reply & { failed: boolean }> {
  const around = surroundingsOf(caller);
  const { archive } = around;
  const whole = await find(caller, id, paths);
  const save = within(whole, paths);
  const name = shortId(save.id);
  if (isEmpty(save))
    throw new UserError(`${name} took none of those paths. \`holdgate undo show ${name}\` lists what it took.`);
  // A save whose call never reported its end is fixed now, or it would vanish from the list once it is restored.
  archive.write(archive.pathOfSave(whole), whole);
  archive.forgetPending(whole.id);

  const differing = await differences(save, around);
  const refused = new Map<string, string>();
  for (const { path } of caller.isAgent ? [...differing.files, ...differing.staged] : []) {
    const rule = ruleAgainst('Write', path, caller);
    if (rule) refused.set(path, `the rule ${rule} protects it, so the user must restore it in a terminal of their own`);
  }
  const isAllowed = ({ path }: { path: string }): boolean => !refused.has(path);
  const lost = { ...differing, files: differing.files.filter(isAllowed), staged: differing.staged.filter(isAllowed) };
  const failures = [...refused].map(([path, problem]) => ({ name: path, problem }));
  const lines: string[] = [];
  let replaced: string | undefined;
  if (!isEmpty(lost)) {
    const { now: at, session } = caller;
    const about = {
      id: timePrefixedId(at),
      at,
      session,
      command: restoreCommand(save),
      isDoubtful: undefined,
      origin: 'restore',
    } as const;
    const before: Save = { ...save, ...about, ...(await saveReplaced(lost, around)) };
    archive.write(archive.pathOfSave(before), before);
    replaced = shortId(before.id);
    failures.push(...(await restore(lost, around)));
    await refreshCopies(save, around);
  } else if (failures.length === 0) {
    lines.push(
      `${paths.length > 0 ? 'That part of what' : 'All that'} ${name} took (${save.command}) is back already.`,
      'For another loss, take its id from `holdgate undo list`.',
    );
  }

  const isBack = (what: string): boolean => failures.every((failure) => failure.name !== what);
  const back = {
    ...lost,
    files: lost.files.filter(({ path }) => isBack(path)),
    refs: lost.refs.filter((ref) => isBack(ref.name)),
  };
  const isPart = failures.length > 0 || save.files.length < whole.files.length || save.refs.length < whole.refs.length;
  if (!isEmpty(back)) {
    lines.push(
      ...describeRestored(back, caller),
      `That undid${isPart ? ' part of' : ''}: ${save.command}`,
      `To go back to how things were a moment ago: holdgate undo restore ${replaced}`,
    );
  }
  lines.push(...failures.map(({ name: what, problem }) => `Not restored: ${nameOf(what, caller)}: ${problem}.`));
  const data = { id: name, restored: summaryOf({ ...save, ...back }), failures, replaced: replaced ?? null };
  return { lines, data, failed: failures.length > 0 };
}
