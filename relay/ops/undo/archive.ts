// The copies on disk. They are plain files in Holdgate's home, so that they outlive any trouble with the database.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import * as v from 'valibot';
import { DAY_MS, HOUR_MS } from '../../../schema/time.ts';
import { sha256 } from '../../base/hash.ts';
import { realDisk } from '../../host/disk.ts';
import { ensurePrivateFolder, removeFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';

export const UNDO_LIMITS = {
  days: 14,
  /** Of all copies together. The oldest saves go first. */
  totalBytes: 2_000_000_000,
  saves: 2000,
  /** Of one call. */
  bytes: 500_000_000,
  entries: 50_000,
  ms: 5000,
} as const;

/** A file up to this size is read in one piece. */
const SMALL_FILE_BYTES = 1_000_000;

const Digest = v.pipe(v.string(), v.regex(/^[\da-f]{40,64}$/));

const FileState = v.variant('type', [
  /** `stamp` tells without reading that the file is still the same. */
  v.object({
    type: v.literal('file'),
    mode: v.number(),
    size: v.number(),
    copy: Digest,
    stamp: v.optional(v.string()),
  }),
  /** A file that git has, and that therefore needs no copy. */
  v.object({ type: v.literal('blob'), mode: v.number(), repository: v.string(), blob: Digest }),
  v.object({ type: v.literal('link'), target: v.string() }),
  v.object({ type: v.literal('folder'), mode: v.number() }),
  v.object({ type: v.literal('absent') }),
]);
export type FileState = v.InferOutput<typeof FileState>;

const SavedFile = v.object({ path: v.string(), state: FileState });
export type SavedFile = v.InferOutput<typeof SavedFile>;

/** What git's index held for a path. `entry` is its mode and blob as git prints them, or empty if it had none. */
const SavedStage = v.object({ repository: v.string(), path: v.string(), entry: v.string(), copy: v.optional(Digest) });
export type SavedStage = v.InferOutput<typeof SavedStage>;

/** A branch, tag or stash entry. `pack` holds the commits that nothing else reaches. */
const SavedRef = v.object({
  repository: v.string(),
  name: v.string(),
  /** Empty if there was no such ref. */
  commit: v.string(),
  /** Where the call left it. It is moved back only from there. */
  movedTo: v.optional(v.string()),
  stashMessage: v.optional(v.string()),
  pack: v.optional(Digest),
});
export type SavedRef = v.InferOutput<typeof SavedRef>;

/** Committed files that a git command may replace with another commit's. Only afterwards is it known which. */
const Checkout = v.object({ repository: v.string(), branch: v.string(), commit: Digest, paths: v.array(v.string()) });
export type Checkout = v.InferOutput<typeof Checkout>;

const Contents = v.object({
  files: v.array(SavedFile),
  staged: v.array(SavedStage),
  refs: v.array(SavedRef),
  checkouts: v.array(Checkout),
  /** Why something was not saved. */
  gaps: v.array(v.string()),
});
export type Contents = v.InferOutput<typeof Contents>;

const Save = v.object({
  ...Contents.entries,
  format: v.literal(1),
  /** Sorts by time. */
  id: v.string(),
  at: v.number(),
  project: v.string(),
  /** Redacted. */
  command: v.string(),
  session: v.string(),
  origin: v.picklist(['call', 'checkpoint', 'restore']),
  /** The call is a command that overwrites files, so a changed file is what it would leave behind. */
  overwrites: v.optional(v.boolean()),
  /** The call may have been declined, and its files edited since. It is restored only when its id is given. */
  isDoubtful: v.optional(v.boolean()),
});
export type Save = v.InferOutput<typeof Save>;

/** What people see and type. */
export const shortId = (id: string): string => id.slice(-6);

/** For the name of a file. */
export const tagOf = (text: string): string => sha256(text).slice(0, 12);

function copiesIn({ files, staged, refs }: Contents): string[] {
  const ofFiles = files.map(({ state }) => (state.type === 'file' ? state.copy : undefined));
  return [...ofFiles, ...staged.map(({ copy }) => copy), ...refs.map(({ pack }) => pack)].filter(
    (one) => one !== undefined,
  );
}

export async function digestOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(fs.createReadStream(path), hash);
  return hash.digest('hex');
}

/** Since this process last pruned. */
let addedBytes = 0;
let prunedAt = 0;
const PRUNE_AFTER_BYTES = 100_000_000;

export class Archive {
  readonly #root: string;

  constructor(home: Home) {
    this.#root = home.undo;
  }

  pathOfCopy = (digest: string): string => join(this.#root, 'copies', digest.slice(0, 2), digest.slice(2));
  pathOfSave = ({ id, project }: Save): string => join(this.#root, 'saves', `${id}.${tagOf(project)}`);
  pathOfCheckpoint = (project: string): string => join(this.#root, 'checkpoints', tagOf(project));
  /** The tripwire's copy of the files that rules protect. */
  pathOfProtected = (project: string): string => `${this.pathOfCheckpoint(project)}.protected`;
  /** For a save whose call has not ended yet. */
  pathOfPending = (name: string): string => join(this.#root, 'pending', name);

  /** The paths in one of the archive's folders, newest first. */
  list(folder: 'saves' | 'pending' | 'checkpoints'): string[] {
    const names = realDisk.list(join(this.#root, folder)).toSorted().reverse();
    return names.map((name) => join(this.#root, folder, name));
  }

  /** Undefined for a file that is missing or damaged. */
  read(path: string): Save | undefined {
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), Save), realDisk.readText(path, Infinity));
    return parsed.success ? parsed.output : undefined;
  }

  write(path: string, save: Save): void {
    this.#writeWhole(path, JSON.stringify(save));
  }

  copyBytes(bytes: Uint8Array): string {
    const digest = sha256(bytes);
    if (!this.#has(digest, bytes.length)) this.#writeWhole(this.pathOfCopy(digest), bytes);
    return digest;
  }

  async copyFile(path: string, size: number): Promise<string> {
    if (size <= SMALL_FILE_BYTES) return this.copyBytes(fs.readFileSync(path));
    addedBytes += size;
    const draft = this.#draftPath();
    try {
      // The copy is hashed and not the original, which may be changing.
      await copyFile(path, draft, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(draft, 0o600);
      const digest = await digestOfFile(draft);
      ensurePrivateFolder(dirname(this.pathOfCopy(digest)));
      fs.renameSync(draft, this.pathOfCopy(digest));
      return digest;
    } finally {
      removeFile(draft);
    }
  }

  forgetPending(id: string): void {
    for (const path of this.list('pending')) if (basename(path).startsWith(id)) removeFile(path);
  }

  async pruneWhenDue(now: number): Promise<void> {
    if (Math.abs(now - prunedAt) < HOUR_MS && addedBytes < PRUNE_AFTER_BYTES) return;
    [prunedAt, addedBytes] = [now, 0];
    await this.prune(now);
  }

  /** Removes saves past the limits, oldest first, and then the copies that no save needs. */
  async prune(now: number, limits: Record<'days' | 'totalBytes' | 'saves', number> = UNDO_LIMITS): Promise<void> {
    const needed = new Set<string>();
    let [bytes, count] = [0, 0];
    const paths = (['checkpoints', 'pending', 'saves'] as const).flatMap((folder) => this.list(folder));
    const saves = paths.map((path) => ({ path, stats: fs.statSync(path, { throwIfNoEntry: false }) }));
    for (const { path, stats } of saves.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0))) {
      await new Promise(setImmediate);
      const save = this.read(path);
      // A file that cannot be read may be a later version's, whose copies must stay too.
      const copies = save ? copiesIn(save) : (realDisk.readText(path, Infinity)?.match(/[\da-f]{64}/g) ?? []);
      const added = [...new Set(copies)].map(this.pathOfCopy).filter((copy) => !needed.has(copy));
      for (const copy of added) bytes += fs.statSync(copy, { throwIfNoEntry: false })?.size ?? 0;
      const isOld = now - (save?.at ?? stats?.mtimeMs ?? 0) > limits.days * DAY_MS;
      if (isOld || ++count > limits.saves || bytes > limits.totalBytes) removeFile(path);
      else for (const copy of added) needed.add(copy);
    }
    // A young file may belong to a save that is still being made.
    const graceMs = bytes > limits.totalBytes ? 2 * UNDO_LIMITS.ms : HOUR_MS;
    const folders = realDisk.list(join(this.#root, 'copies')).map((name) => join(this.#root, 'copies', name));
    for (const folder of [...folders, join(this.#root, 'drafts')]) {
      await new Promise(setImmediate);
      for (const path of realDisk.list(folder).map((name) => join(folder, name))) {
        const stats = needed.has(path) ? undefined : fs.statSync(path, { throwIfNoEntry: false });
        if (stats && now - stats.ctimeMs > graceMs) removeFile(path);
      }
    }
  }

  /** Touches the copy, so that pruning leaves it while its new save is written. */
  #has(digest: string, size: number): boolean {
    const path = this.pathOfCopy(digest);
    if (fs.statSync(path, { throwIfNoEntry: false })?.size !== size) return false;
    fs.chmodSync(path, 0o600);
    return true;
  }

  #draftPath(): string {
    ensurePrivateFolder(join(this.#root, 'drafts'));
    return join(this.#root, 'drafts', randomUUID());
  }

  /** A kill or a full disk leaves the whole file or none of it. */
  #writeWhole(path: string, content: string | Uint8Array): void {
    addedBytes += content.length;
    const draft = this.#draftPath();
    try {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      ensurePrivateFolder(dirname(path));
      fs.renameSync(draft, path);
    } catch (error) {
      removeFile(draft);
      throw error;
    }
  }
}
