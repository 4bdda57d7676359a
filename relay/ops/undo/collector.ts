// Gathers the copies for one save, within the limits.
import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { join, normalize } from 'node:path';
import { hasCode, messageOf } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { World } from '../../effects/world.ts';
import type { CallerEnv } from '../../host/caller-env.ts';
import { realPath } from '../../host/world.ts';
import { type Archive, type Contents, type FileState, type SavedRef, type SavedStage, UNDO_LIMITS } from './archive.ts';
import { isBuildOutput, isGeneratedFile, outputFoldersOn } from './build-output.ts';
import { Git, type Status } from './git.ts';
import type { Risk } from './risks.ts';

/** Past this many files in a folder, asking git which it has is quicker than copying them all. */
const FEW_FILES = 100;
/** Other sessions' hooks get a turn at least this often. */
const SLICE_MS = 2;

export interface Surroundings {
  archive: Archive;
  world: World;
  env: CallerEnv;
}

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR') || hasCode(error, 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}

/** A file that changed in the last moments has none, since a second change could leave its times the same. */
export const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string | undefined =>
  Date.now() - ctimeMs > 50 ? `${ino}:${size}:${mtimeMs}:${ctimeMs}` : undefined;

class OutOfRoom extends Error {}

interface Walk {
  /** Only files whose paths end so. */
  ending?: string;
  /** Build output too, for a folder that a restore is about to replace. */
  everything?: boolean;
  /** Finds the files that git has. */
  blobs?: () => Promise<Map<string, FileState & { size: number }>>;
}

export class Collector {
  readonly #around: Surroundings;
  readonly #files = new Map<string, FileState>();
  readonly #rest: Omit<Contents, 'files'> = { staged: [], refs: [], checkouts: [], gaps: [] };
  readonly #earlier: ReadonlyMap<string, FileState>;
  readonly #deadline: number;
  readonly #outputs = new Map<string, Promise<boolean>>();
  #bytesLeft: number;
  #restedAt = performance.now();

  /** Files that are still as `earlier` has them are not read again. */
  constructor(
    around: Surroundings,
    {
      earlier = new Map(),
      bytes = UNDO_LIMITS.bytes,
      ms = UNDO_LIMITS.ms,
    }: { earlier?: ReadonlyMap<string, FileState>; bytes?: number; ms?: number } = {},
  ) {
    this.#around = around;
    this.#earlier = earlier;
    this.#bytesLeft = bytes;
    this.#deadline = performance.now() + ms;
  }

  get contents(): Contents {
    return { ...this.#rest, files: [...this.#files].map(([path, state]) => ({ path, state })) };
  }

  /** What was saved before a failure stays saved, and the failure becomes a gap. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => this.#gap(messageOf(error)));
  }

  add(risk: Risk): Promise<void> {
    return this.attempt(async () => {
      if (risk.kind === 'path') await this.#addPath(normalize(risk.path), risk.recursive);
      else if (risk.kind === 'worktree') await this.#addWorktree(realPath(normalize(risk.path)), risk.mayBeElsewhere);
      else if (risk.kind === 'some')
        await this.addUncommitted(risk.folder, risk).then(() => this.#addCommitted(risk.folder, risk.ending));
      else if (risk.kind === 'discard') await this.#addDiscarded(risk);
      else if (risk.kind === 'refs') await this.#addRefs(risk);
      else if (risk.kind === 'stash') await this.#addStashes(risk.cwd);
      else this.#gap('what it changes cannot be known before it runs');
    });
  }

  /** Records a path as it is, even if nothing is there. A folder's contents are not included. */
  async addEntry(path: string, stats: Stats | undefined = statOf(path)): Promise<void> {
    if (this.#files.has(path)) return;
    await this.#spendTurn();
    if (path.includes('\ufffd') && !stats) this.#gap(`the name of ${path} is not text`);
    else if (!stats) this.#files.set(path, { type: 'absent' });
    else if (stats.isSymbolicLink()) this.#files.set(path, { type: 'link', target: readlinkSync(path) });
    else if (stats.isDirectory()) this.#files.set(path, { type: 'folder', mode: stats.mode & 0o7777 });
    else if (stats.isFile()) await this.#copy(path, stats);
  }

  /** A path with all that is beneath it. */
  async addTree(path: string, walk: Walk = {}, stats: Stats | undefined = statOf(path)): Promise<void> {
    if (!stats?.isDirectory()) {
      if (!path.endsWith(walk.ending ?? '')) return;
      const held = stats?.isFile() && this.#files.size >= FEW_FILES ? (await walk.blobs?.())?.get(path) : undefined;
      // With another size, a filter or a change of line ends stands between git's bytes and the file's.
      if (stats && held?.type === 'blob' && held.size === stats.size && !this.#files.has(path)) {
        await this.#spendTurn();
        this.#files.set(path, {
          type: 'blob',
          mode: stats.mode & 0o7777,
          repository: held.repository,
          blob: held.blob,
        });
      } else await this.addEntry(path, stats);
      return;
    }
    if (!walk.everything && (await this.#isOutput(path))) return;
    const inner = walk.ending && path.endsWith(walk.ending) ? { ...walk, ending: '' } : walk;
    if (inner.ending) await this.#spendTurn();
    else await this.addEntry(path, stats);
    for (const name of readdirSync(path)) {
      await this.addTree(join(path, name), inner).catch((error: unknown) => {
        // One file that cannot be read must not cost the others their copies.
        if (!hasCode(error, 'EACCES')) throw error;
        this.#gap(messageOf(error));
      });
    }
  }

  /** All beneath a folder that git could not give back. */
  async addUncommitted(folder: string, { ending, ignored }: { ending: string; ignored: boolean }): Promise<void> {
    if (!statOf(folder)?.isDirectory() || (await this.#isInOutput(folder))) return;
    const git = this.#gitAt(folder);
    if (!git || isWithin(folder, join(git.root, '.git'))) return this.addTree(folder, { ending });
    const { changes } = await git.status([folder], { untracked: true, ignored });
    // The order of kinds is the order of worth, in case a limit is reached.
    for (const kind of ['tracked', 'untracked', 'ignored']) {
      for (const { path } of changes.filter((change) => change.kind === kind)) {
        const stats = statOf(path);
        const isGenerated = kind === 'ignored' && (isGeneratedFile(path) || (await this.#isInOutput(path)));
        if (!isGenerated && (stats || path.includes('\ufffd')))
          await this.addTree(isWithin(folder, path) ? folder : path, { ending });
      }
    }
  }

  /** Git has these, but whoever restores a search's victims expects all of them back. */
  async #addCommitted(folder: string, ending: string): Promise<void> {
    const git = ending ? this.#gitAt(folder) : undefined;
    if (!git || !statOf(folder)) return;
    const names = await git.rows(['ls-files', '-z', '--', `:(literal)${folder}`]);
    for (const name of names.filter((one) => `/${one}`.endsWith(ending))) await this.addEntry(join(git.root, name));
  }

  addStage(stage: SavedStage): void {
    if (!this.#rest.staged.some(({ path }) => path === stage.path)) this.#rest.staged.push(stage);
  }

  addRef(ref: SavedRef): void {
    const { refs } = this.#rest;
    if (!refs.some(({ name, commit }) => name === ref.name && commit === ref.commit)) refs.push(ref);
  }

  async #addPath(spelt: string, recursive: boolean): Promise<void> {
    const stats = statOf(spelt);
    if (!stats || (stats.isDirectory() && !recursive) || (await this.#isInOutput(spelt))) return;
    const path = stats.isDirectory() ? realPath(spelt) : spelt;
    const repository = stats.isDirectory() ? this.#around.world.repository(path) : undefined;
    // Git can give nothing back if its own folder goes too.
    const survives =
      repository?.commonDir && !isWithin(repository.commonDir, path) && !isWithin(path, repository.commonDir);
    let blobs: ReturnType<NonNullable<Walk['blobs']>> | undefined;
    const find =
      survives && repository.root !== path ? () => (blobs ??= this.#cleanFiles(repository.root, path)) : undefined;
    await this.addTree(path, { blobs: find }, stats);
  }

  /** Its HEAD and index are kept in the main repository, and go with it. */
  async #addWorktree(path: string, mayBeElsewhere: boolean): Promise<void> {
    if (!mayBeElsewhere && !statOf(path)) return;
    const { root, gitDir, commonDir } = this.#around.world.repository(path) ?? {};
    if (root !== path || !gitDir || gitDir === commonDir) return this.#gap(`there is no linked worktree at ${path}`);
    await this.#addPath(path, true);
    await this.addTree(gitDir, { everything: true });
  }

  async #cleanFiles(root: string, folder: string): ReturnType<NonNullable<Walk['blobs']>> {
    const git = new Git(root, this.#around.env);
    const [{ changes }, rows] = await Promise.all([
      git.status([folder], {}),
      git.rows(['ls-tree', '-r', '-l', '-z', 'HEAD', '--', `:(literal)${folder}`]).catch(() => []),
    ]);
    const clean = new Map(
      rows.map((row) => {
        const [, , blob = '', size] = row.slice(0, row.indexOf('\t')).split(/ +/);
        const held = { type: 'blob', mode: 0, repository: root, blob, size: Number(size) } as const;
        return [join(root, row.slice(row.indexOf('\t') + 1)), held];
      }),
    );
    for (const { path } of changes) clean.delete(path);
    return clean;
  }

  async #addDiscarded({ cwd, paths, revision, untracked }: Risk & { kind: 'discard' }): Promise<void> {
    const git = this.#gitAt(cwd);
    if (!git) return;
    // An untracked file is overwritten if the other commit has one of that name.
    const added = revision
      ? await git
          .rows([
            'diff-tree',
            '-r',
            '-z',
            '--name-only',
            '--no-renames',
            '--diff-filter=A',
            '--end-of-options',
            'HEAD',
            revision,
            '--',
          ])
          .catch(() => undefined)
      : [];
    const status = await git.status(paths, { untracked: untracked || !added });
    for (const path of (added ?? []).map((name) => join(git.root, name))) if (statOf(path)) await this.addTree(path);
    await this.#addChanges(git, status);
    const { branch, commit } = status;
    if (revision && commit) this.#rest.checkouts.push({ repository: git.root, branch, commit, paths });
  }

  async #addChanges(git: Git, { changes }: Status): Promise<void> {
    for (const { path } of changes) await this.addTree(path);
    for (const { path, entry, isOnlyStaged } of changes) {
      if (entry === undefined) continue;
      const state = this.#files.get(path);
      const onDisk = state?.type === 'file' ? state.copy : undefined;
      const copy = isOnlyStaged && entry ? this.#keep(await git.bytes(['cat-file', 'blob', entry.slice(7)])) : onDisk;
      this.addStage({ repository: git.root, path, entry, copy });
    }
  }

  async #addRefs({ cwd, names, kept }: Risk & { kind: 'refs' }): Promise<void> {
    const git = this.#gitAt(cwd);
    if (!git) return;
    const all = (await git.rows(['for-each-ref', '--format=%(objectname) %(refname) %(HEAD)'])).map((row) =>
      row.split(' '),
    );
    const isNamed = ([, ref, head]: string[]): boolean =>
      names.some((name) =>
        name === 'HEAD' ? head === '*' : ['', 'refs/heads/', 'refs/tags/'].some((folder) => ref === folder + name),
      );
    const target = kept && (await git.resolve(kept));
    const others = [...all.filter((row) => !isNamed(row)).map(([commit]) => commit), target];
    for (const [commit = '', name = ''] of all.filter(isNamed)) {
      this.addRef({ repository: git.root, name, commit, pack: await this.#pack(git, commit, others) });
    }
  }

  async #addStashes(cwd: string): Promise<void> {
    const git = this.#gitAt(cwd);
    const stashes = (await git?.stashes()) ?? [];
    if (!git || stashes.length === 0) return;
    const pack = await this.#pack(
      git,
      stashes.map(({ commit }) => commit).join('\n'),
      await git.rows(['rev-parse', '--branches', '--remotes']),
    );
    for (const { commit, message } of stashes) {
      this.addRef({ repository: git.root, name: 'refs/stash', commit, stashMessage: message, pack });
    }
  }

  /** Git collects unreachable commits sooner or later, so they are copied too. */
  async #pack(git: Git, commits: string, reachable: readonly (string | undefined)[]): Promise<string> {
    const revisions = [commits, ...reachable.flatMap((commit) => (commit ? `^${commit}` : [])), ''].join('\n');
    return this.#keep(await git.bytes(['pack-objects', '--revs', '--stdout', '-q'], revisions));
  }

  #keep(bytes: Buffer): string {
    this.#bytesLeft -= bytes.length;
    if (this.#bytesLeft < 0) throw new OutOfRoom('it is more than one call may save');
    return this.#around.archive.copyBytes(bytes);
  }

  async #copy(path: string, stats: Stats): Promise<void> {
    const { size } = stats;
    if (size > this.#bytesLeft) return this.#gap(`${path} is more than one call may save`);
    this.#bytesLeft -= size;
    const stamp = stampOf(stats);
    const earlier = this.#earlier.get(path);
    const isSame = stamp !== undefined && earlier?.type === 'file' && earlier.stamp === stamp;
    const copy = isSame ? earlier.copy : await this.#around.archive.copyFile(path, size);
    this.#files.set(path, { type: 'file', mode: stats.mode & 0o7777, size, copy, stamp });
  }

  async #spendTurn(): Promise<void> {
    const now = performance.now();
    if (this.#files.size >= UNDO_LIMITS.entries) throw new OutOfRoom('it is more files than one call may save');
    if (now > this.#deadline) throw new OutOfRoom('saving it takes too long');
    if (now - this.#restedAt < SLICE_MS) return;
    await new Promise(setImmediate);
    this.#restedAt = performance.now();
  }

  #gap(reason: string): void {
    const { gaps } = this.#rest;
    if (gaps.length < 10 && !gaps.includes(reason)) gaps.push(reason);
  }

  #gitAt(folder: string): Git | undefined {
    const repository = this.#around.world.repository(folder);
    return repository && new Git(repository.root, this.#around.env);
  }

  #isOutput(folder: string): Promise<boolean> {
    const answer = this.#outputs.get(folder) ?? isBuildOutput(folder, this.#around.world, this.#around.env);
    this.#outputs.set(folder, answer);
    return answer;
  }

  async #isInOutput(path: string): Promise<boolean> {
    for (const folder of outputFoldersOn(path, this.#around.world.roots[0])) {
      if ((folder !== path || statOf(path)?.isDirectory()) && (await this.#isOutput(folder))) return true;
    }
    return false;
  }
}
