import { dirname, join, resolve } from 'node:path';
import { repositoryName } from '../../schema/repository-name.ts';
import { lazy } from '../base/lazy.ts';
import type { Disk, Repository } from '../effects/world.ts';
import { committedText, isCommitted } from './committed.ts';
import { fileStamp } from './files.ts';
import { findInReftable } from './reftable.ts';

/** What the HEAD file names in a repository that keeps its refs in tables. */
const REFTABLE_STUB = 'refs/heads/.invalid';
const MAX_GIT_FILE_BYTES = 1 << 20;

function remoteUrl(config: string): string | undefined {
  const urls = new Map<string, string>();
  let remote: string | undefined;
  for (const line of config.split('\n').map((raw) => raw.trim())) {
    if (line.startsWith('[')) remote = /^\[remote\s+"(.*)"\]/i.exec(line)?.[1];
    const url = /^url\s*=\s*"?([^"\s]+)/i.exec(line)?.[1];
    if (remote !== undefined && url && !urls.has(remote)) urls.set(remote, url);
  }
  return urls.get('origin') ?? urls.values().next().value;
}

/** Name and branch are read when first asked for: most calls need only the root. */
export class GitWorktree implements Repository {
  readonly root: string;
  readonly #disk: Disk;
  readonly #files = new Map<string, string | undefined>();
  readonly #committed = new Map<string, boolean>();
  readonly #refs = new Map<string, boolean>();
  readonly #reftableHead = lazy(() => findInReftable(this.gitDir, 'HEAD')?.target ?? '');

  constructor(root: string, disk: Disk) {
    this.root = root;
    this.#disk = disk;
  }

  get gitDir(): string {
    const dotGit = join(this.root, '.git');
    const pointer = this.#read(dotGit);
    return pointer ? resolve(this.root, pointer.replace(/^gitdir:\s*/, '')) : dotGit;
  }

  /** The git folder that all worktrees of the repository share. */
  get commonDir(): string {
    return resolve(this.gitDir, this.#read(join(this.gitDir, 'commondir')) ?? '.');
  }

  get name(): string | undefined {
    const url = remoteUrl(this.#read(join(this.commonDir, 'config')) ?? '');
    return url && repositoryName(url);
  }

  get branch(): string | undefined {
    const named = /^ref: (.+)$/.exec(this.#read(join(this.gitDir, 'HEAD')) ?? '')?.[1];
    const ref = named === REFTABLE_STUB ? this.#reftableHead() : named;
    return /^refs\/heads\/(.+)$/.exec(ref ?? '')?.[1];
  }

  isCommitted(path: string): boolean {
    const answer = this.#committed.get(path) ?? isCommitted(this.root, this.#headState(), path);
    this.#committed.set(path, answer);
    return answer;
  }

  committedText(path: string): string | undefined {
    return committedText(this.root, this.#headState(), path);
  }

  hasInReftable(ref: string): boolean {
    const isReftable = this.#read(join(this.gitDir, 'HEAD')) === `ref: ${REFTABLE_STUB}`;
    if (isReftable && !this.#refs.has(ref)) this.#refs.set(ref, findInReftable(this.commonDir, ref) !== undefined);
    return this.#refs.get(ref) ?? false;
  }

  /** Covers each place where git can keep the commit that HEAD names. */
  #headState(): string {
    const head = this.#read(join(this.gitDir, 'HEAD')) ?? '';
    if (head === `ref: ${REFTABLE_STUB}`) {
      return [this.gitDir, this.commonDir].map((folder) => this.#read(join(folder, 'reftable/tables.list'))).join();
    }
    if (!head.startsWith('ref: ')) return head;
    return this.#read(join(this.commonDir, head.slice(5))) ?? head + fileStamp(join(this.commonDir, 'packed-refs'));
  }

  #read(path: string): string | undefined {
    if (!this.#files.has(path)) this.#files.set(path, this.#disk.readText(path, MAX_GIT_FILE_BYTES)?.trim());
    return this.#files.get(path);
  }
}

export function findWorktree(directory: string, disk: Disk): GitWorktree | undefined {
  for (let folder = directory; ; folder = dirname(folder)) {
    if (disk.kind(join(folder, '.git'))) return new GitWorktree(folder, disk);
    if (folder === dirname(folder)) return undefined;
  }
}
