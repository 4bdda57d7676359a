// Tells what is no longer as a save has it.
import { createHash } from 'node:crypto';
import { createReadStream, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import {
  type Checkout,
  type Contents,
  digestOfFile,
  type SavedFile,
  type SavedRef,
  type SavedStage,
} from './archive.ts';
import { type Surroundings, stampOf, statOf } from './collector.ts';
import { entryOf, Git } from './git.ts';

async function isBlob(path: string, size: number, blob: string): Promise<boolean> {
  const hash = createHash(blob.length === 40 ? 'sha1' : 'sha256').update(`blob ${size}\0`);
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex') === blob;
}

export async function isIntact({ path, state }: SavedFile): Promise<boolean> {
  const stats = statOf(path);
  if (!stats || state.type === 'absent') return !stats && state.type === 'absent';
  if (state.type === 'link') return stats.isSymbolicLink() && readlinkSync(path) === state.target;
  if (state.type === 'folder') return stats.isDirectory();
  if (!stats.isFile()) return false;
  if (state.type === 'blob') return isBlob(path, stats.size, state.blob);
  if (stats.size !== state.size || (stats.mode & 0o7777) !== state.mode) return false;
  return (state.stamp !== undefined && state.stamp === stampOf(stats)) || (await digestOfFile(path)) === state.copy;
}

async function filterInTurn<Item>(items: readonly Item[], keeps: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const kept: Item[] = [];
  for (const item of items) if (await keeps(item)) kept.push(item);
  return kept;
}

/** The files that a git command took from another commit. They were unchanged before it, so git has them. */
async function replacedBy(
  { repository, branch, commit, paths }: Checkout,
  { env }: Surroundings,
): Promise<Pick<Contents, 'files' | 'staged'>> {
  const git = new Git(repository, env);
  // On another branch, the old branch's files would only be in the way.
  const [now = '(detached)'] = await git.rows(['branch', '--show-current']);
  const scope = paths.map((path) => `:(literal)${path}`);
  const rows =
    now === branch ? await git.rows(['diff-index', '--cached', '-z', '--no-renames', commit, '--', ...scope]) : [];
  const files: SavedFile[] = [];
  const staged: SavedStage[] = [];
  for (let index = 0; index < rows.length; index += 2) {
    const [mode = '', , blob = ''] = (rows[index] as string).slice(1).split(' ');
    const path = join(repository, rows[index + 1] as string);
    staged.push({ repository, path, entry: entryOf(mode, blob) });
    if (mode === '000000') files.push({ path, state: { type: 'absent' } });
    else if (mode === '120000')
      files.push({ path, state: { type: 'link', target: String(await git.bytes(['cat-file', 'blob', blob])) } });
    else if (mode !== '160000')
      files.push({ path, state: { type: 'blob', mode: Number.parseInt(mode, 8) & 0o777, repository, blob } });
  }
  return { files, staged };
}

async function changedStages(stages: readonly SavedStage[], { env }: Surroundings): Promise<SavedStage[]> {
  const changed: SavedStage[] = [];
  for (const [repository, own] of Map.groupBy(stages, (stage) => stage.repository)) {
    const now = await new Git(repository, env).indexEntries(own.map(({ path }) => path)).catch(() => undefined);
    changed.push(...own.filter(({ path, entry }) => now && (now.get(path) ?? '') !== entry));
  }
  return changed;
}

/** Empty for a ref that is gone. */
export async function presentCommit(
  { repository, name, commit, stashMessage }: SavedRef,
  { env }: Surroundings,
): Promise<string> {
  const git = new Git(repository, env);
  if (stashMessage === undefined) return (await git.resolve(name)) ?? '';
  return (await git.stashes()).some((stash) => stash.commit === commit) ? commit : '';
}

const firstOfEach = <Item extends { path: string }>(items: readonly Item[]): Item[] =>
  [...new Map(items.toReversed().map((item) => [item.path, item])).values()].reverse();

/** The part of a save that differs from how things are now. */
export async function differences(contents: Contents, around: Surroundings): Promise<Contents> {
  const replaced = await Promise.all(
    contents.checkouts.map((checkout) => replacedBy(checkout, around).catch(() => ({ files: [], staged: [] }))),
  );
  const all = [contents, ...replaced];
  const refs: SavedRef[] = [];
  for (const ref of contents.refs) {
    const now = await presentCommit(ref, around);
    if (now !== ref.commit) refs.push({ movedTo: now, ...ref });
  }
  return {
    files: await filterInTurn(
      firstOfEach(all.flatMap(({ files }) => files)),
      async (file) => !(await isIntact(file).catch(() => false)),
    ),
    staged: await changedStages(firstOfEach(all.flatMap(({ staged }) => staged)), around),
    refs,
    checkouts: [],
    gaps: contents.gaps,
  };
}

export const isEmpty = ({ files, staged, refs, checkouts }: Contents): boolean =>
  files.length + staged.length + refs.length + checkouts.length === 0;
