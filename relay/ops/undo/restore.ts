// Puts back what a save holds, after saving what that replaces.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { hasCode, messageOf, UserError } from '../../base/errors.ts';
import { realPath } from '../../host/world.ts';
import {
  type Contents,
  digestOfFile,
  type FileState,
  type SavedFile,
  type SavedRef,
  type SavedStage,
} from './archive.ts';
import { Collector, type Surroundings, statOf } from './collector.ts';
import { presentCommit } from './compare.ts';
import { Git } from './git.ts';

/** Nobody waits on a hook here, so only the size is limited. */
const PATIENT = { ms: Infinity };

/** What restoring `lost` would replace. Throws unless there is a copy of all of it. */
export async function saveReplaced(lost: Contents, around: Surroundings): Promise<Contents> {
  const collector = new Collector(around, PATIENT);
  await collector.attempt(async () => {
    for (const { path, state } of lost.files) {
      if (isBehindLink(path)) continue;
      if (state.type === 'folder' || state.type === 'absent') await collector.addEntry(path);
      else await collector.addTree(path, { everything: true });
    }
    for (const [repository, stages] of Map.groupBy(lost.staged, (stage) => stage.repository)) {
      const git = new Git(repository, around.env);
      const now = await git.indexEntries(stages.map(({ path }) => path));
      for (const { path } of stages) collector.addStage({ repository, path, entry: now.get(path) ?? '' });
    }
    for (const ref of lost.refs.filter(({ stashMessage }) => stashMessage === undefined)) {
      collector.addRef({ ...ref, commit: await presentCommit(ref, around), movedTo: ref.commit, pack: undefined });
    }
  });
  const { contents } = collector;
  if (contents.gaps.length === 0) return contents;
  throw new UserError(
    `Nothing was restored, because what it would replace cannot be saved: ${contents.gaps.join('; ')}.`,
  );
}

/** A link that has since been put on the way would lead the write somewhere else. */
const isBehindLink = (path: string): boolean => realPath(dirname(path)) !== dirname(path);

/** The path of a copy that is known to be sound. */
async function soundCopy(copy: string, { archive }: Surroundings): Promise<string> {
  const path = archive.pathOfCopy(copy);
  if ((await digestOfFile(path).catch(() => '')) !== copy) throw new Error('its copy is missing or damaged');
  return path;
}

export async function bytesOf(state: FileState, around: Surroundings): Promise<Buffer | undefined> {
  if (state.type === 'blob') return new Git(state.repository, around.env).bytes(['cat-file', 'blob', state.blob]);
  return state.type === 'file' ? fs.readFileSync(await soundCopy(state.copy, around)) : undefined;
}

/** One git process for all of a repository's blobs, since a deleted folder can hold thousands. */
async function blobsOf(files: readonly SavedFile[], { env }: Surroundings): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  const states = files.flatMap(({ state }) => (state.type === 'blob' ? state : []));
  for (const [repository, own] of Map.groupBy(states, (state) => state.repository)) {
    const output = await new Git(repository, env)
      .bytes(['cat-file', '--batch'], `${own.map(({ blob }) => blob).join('\n')}\n`)
      .catch(() => Buffer.of());
    for (let at = 0; at < output.length; ) {
      const end = output.indexOf('\n', at) + 1;
      const [blob = '', , size] = output.toString('latin1', at, end - 1).split(' ');
      if (size !== undefined) blobs.set(blob, output.subarray(end, end + Number(size)));
      at = size === undefined ? end : end + Number(size) + 1;
    }
  }
  return blobs;
}

function removeEntry(path: string): void {
  try {
    if (statOf(path)?.isDirectory()) fs.rmdirSync(path);
    else fs.rmSync(path, { force: true });
  } catch (error) {
    // What has been put in the folder since has no copy.
    if (!hasCode(error, 'ENOTEMPTY')) throw error;
  }
}

async function restoreFile(
  { path, state }: SavedFile,
  blobs: Map<string, Buffer>,
  around: Surroundings,
): Promise<void> {
  if (isBehindLink(path)) throw new Error('a folder on its way is now a link');
  if (state.type === 'absent') return removeEntry(path);
  fs.mkdirSync(dirname(path), { recursive: true });
  if (state.type === 'folder') {
    removeEntry(path);
    return fs.mkdirSync(path, { mode: 0o700 });
  }
  const draft = join(dirname(path), `.holdgate-${randomUUID()}`);
  try {
    if (state.type === 'link') fs.symlinkSync(state.target, draft);
    else {
      const blob = state.type === 'blob' ? blobs.get(state.blob) : undefined;
      if (state.type === 'file') fs.copyFileSync(await soundCopy(state.copy, around), draft);
      else if (blob) fs.writeFileSync(draft, blob, { mode: 0o600 });
      else throw new Error('git no longer has it');
      fs.chmodSync(draft, state.mode);
    }
    if (statOf(path)?.isDirectory()) fs.rmSync(path, { recursive: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

async function restoreRef(ref: SavedRef, around: Surroundings): Promise<void> {
  const { repository, name, commit, movedTo = '', stashMessage, pack } = ref;
  const git = new Git(repository, around.env);
  if (pack) await git.bytes(['unpack-objects', '-q'], fs.readFileSync(await soundCopy(pack, around)));
  if (stashMessage !== undefined) await git.bytes(['stash', 'store', '-q', '-m', stashMessage, commit]);
  else if ((await presentCommit(ref, around)) !== movedTo) throw new Error(`it has moved since; it was at ${commit}`);
  else await git.bytes(['update-ref', '-m', 'holdgate undo', ...(commit ? [name, commit] : ['-d', name]), movedTo]);
}

async function restoreStages(repository: string, stages: readonly SavedStage[], around: Surroundings): Promise<void> {
  const git = new Git(repository, around.env);
  const copies = await Promise.all(stages.flatMap(({ copy }) => (copy ? soundCopy(copy, around) : [])));
  if (copies.length > 0)
    await git.bytes(['hash-object', '-w', '--no-filters', '--stdin-paths'], `${copies.join('\n')}\n`);
  // Mode 0 removes the entry, and any name of an object will do for it.
  const [anyObject] = await git.rows(['hash-object', '--stdin'], '');
  const lines = stages.map(({ path, entry }) => `${entry || `0 ${anyObject}`}\t${relative(repository, path)}\0`);
  await git.bytes(['update-index', '-z', '--index-info'], lines.join(''), await git.withoutFilters());
}

/** Returns what could not be put back, and why. */
export async function restore(lost: Contents, around: Surroundings): Promise<{ name: string; problem: string }[]> {
  const failures: { name: string; problem: string }[] = [];
  const attempt = (name: string, work: Promise<void>): Promise<unknown> =>
    work.catch((error: unknown) => failures.push({ name, problem: messageOf(error) }));

  // The oldest stash goes back first, and the commits come before the files that git gives from them.
  for (const ref of lost.refs.toReversed()) await attempt(ref.name, restoreRef(ref, around));
  const blobs = await blobsOf(lost.files, around);
  const sorted = lost.files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const isAbsent = ({ state }: SavedFile): boolean => state.type === 'absent';
  for (const file of [...sorted.filter(isAbsent).reverse(), ...sorted.filter((one) => !isAbsent(one))]) {
    await attempt(file.path, restoreFile(file, blobs, around));
  }
  // A folder gets its mode last, since it may be read-only.
  for (const { path, state } of sorted.reverse()) {
    if (state.type === 'folder' && !isBehindLink(path) && statOf(path)?.isDirectory()) fs.chmodSync(path, state.mode);
  }
  for (const [repository, stages] of Map.groupBy(lost.staged, (stage) => stage.repository)) {
    await attempt('the staged changes', restoreStages(repository, stages, around));
  }
  return failures;
}
