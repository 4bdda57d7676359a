import { isWithin } from '../base/paths.ts';
import { UNKNOWN } from '../base/unknown.ts';
import { FILE_LIMITS, LONGEST_PATH } from './limits.ts';
import { LineFacts } from './line-facts.ts';
import { Summaries } from './selection.ts';
import { hasMark, type Value } from './value.ts';
import type { Disk, World } from './world.ts';

type Kind = ReturnType<Disk['kind']>;

export interface Entry {
  real: string;
  kind: Kind;
}

const LOOKUP_COST = 16;
const MOST_LINKS = 40;
const MOST_LISTINGS = 256;
const descriptor = /^\/(?:dev|proc\/self)\/fd\/\d+$/;
const untidy = /\/\/|\/\.\.?(?:\/|$)|.\/$/s;

export function normalise(path: string): string {
  if (!untidy.test(path)) return path;
  const [top = '', ...names] = path.split('/');
  const kept: string[] = [];
  for (const name of names) {
    if (name === '..') kept.pop();
    else if (name !== '' && name !== '.') kept.push(name);
  }
  return [top, ...kept].join('/') || '/';
}

const isAbsolute = (path: string): boolean => path[0] === '/' || path[0] === UNKNOWN;
export const absolute = (path: string, cwd: string): string => (isAbsolute(path) ? path : `${cwd}/${path}`);

/** The disk as the call would find it: what is there, with what its earlier steps made laid on top. */
export class Files {
  readonly facts: LineFacts;
  readonly summaries = new Summaries();
  readonly #world: World;
  readonly #spend: (cost: number) => void;
  readonly #kinds = new Map<string, Kind>();
  /** Of the paths in `#kinds`. Looking up every ancestor of a deep path would cost by the square. */
  #longest = 0;
  #links: Map<string, string> | undefined;
  #contents: Map<string, Value> | undefined;
  #origins: Map<string, string> | undefined;
  #texts: Map<string, string | undefined> | undefined;
  #tested: Set<string> | undefined;
  #changed: Set<string> | undefined;
  #listings: Map<string, readonly string[]> | undefined;

  /** `spend` is told the cost of each lookup, which grows with a path's length and its depth. */
  constructor(world: World, spend: (cost: number) => void) {
    this.#world = world;
    this.facts = new LineFacts(world);
    this.#spend = spend;
  }

  /** Resolves symlinks in an absolute path, before any `..` that follows them, as the kernel does. */
  resolve(path: string, followLast = true): Entry {
    const { cwd, home, tempDirs } = this.#world;
    if (path === cwd) return { real: cwd, kind: 'directory' };
    // These are the command's descriptors, and must not be looked up among our own.
    if (descriptor.test(path)) return { real: path.replace('/proc/self', '/dev'), kind: undefined };
    if (path[0] !== '/' || path.length > LONGEST_PATH) return { real: normalise(path), kind: undefined };
    // The world's own folders are real already, which saves most lookups.
    const known = isWithin(path, cwd) ? cwd : isWithin(path, home) ? home : tempDirs.find((dir) => isWithin(path, dir));
    let real = known === '/' ? '' : (known ?? '');
    let kind: Kind = 'directory';
    let links = 0;
    const pending = path.slice(real.length).split('/').reverse();
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      if (name === '' || name === '.') continue;
      if (name === '..') {
        real = real.slice(0, Math.max(0, real.lastIndexOf('/')));
        kind = 'directory';
        continue;
      }
      const next = `${real}/${name}`;
      this.#spend(LOOKUP_COST + (next.length >> 1));
      kind = this.#kindAt(next, kind === 'directory' && !hasMark(name));
      const follows: boolean = kind === 'symlink' && (followLast || pending.length > 0) && links++ < MOST_LINKS;
      const target = follows ? (this.#links?.get(next) ?? this.#world.disk.linkTarget(next)) : undefined;
      if (target === undefined) {
        real = next;
        continue;
      }
      if (target[0] === '/') real = '';
      pending.push(...target.split('/').reverse());
      kind = 'directory';
    }
    return { real: real || '/', kind };
  }

  #kindAt(path: string, mayExist: boolean): Kind {
    if (!mayExist && path.length > this.#longest) return undefined;
    if (!mayExist || this.#kinds.has(path)) return this.#kinds.get(path);
    const kind = this.#world.disk.kind(path);
    this.#noteKind(path, kind);
    return kind;
  }

  #noteKind(path: string, kind: Kind): void {
    this.#kinds.set(path, kind);
    this.#longest = Math.max(this.#longest, path.length);
  }

  /** Sorted names; undefined once the call has listed its share of folders. */
  list(folder: string): readonly string[] | undefined {
    const { real, kind } = this.resolve(folder);
    if (kind !== 'directory') return [];
    this.#listings ??= new Map();
    if (!this.#listings.has(real) && this.#listings.size < MOST_LISTINGS) {
      this.#listings.set(real, this.#world.disk.list(real).toSorted());
    }
    return this.#listings.get(real);
  }

  noteFolder(real: string): void {
    this.#noteKind(real, 'directory');
  }

  noteLink(real: string, target: string): void {
    if (target.length > LONGEST_PATH || target[0] === UNKNOWN) return;
    this.#links ??= new Map();
    this.#links.set(real, target);
    this.#noteKind(real, 'symlink');
  }

  noteMove(from: string, to: string): void {
    this.#origins ??= new Map();
    this.#origins.set(to, this.#origins.get(from) ?? from);
  }

  /** Where a file was before an earlier step of this call moved it. */
  origin(path: string): string | undefined {
    return this.#origins?.get(this.resolve(path).real);
  }

  noteContent(real: string, content: Value): void {
    this.#contents ??= new Map();
    this.#contents.set(real, content);
  }

  /** PowerShell that asks whether a file exists, when the answer is not known, is taken to mean to keep it. */
  noteTested(real: string): void {
    this.#tested ??= new Set();
    this.#tested.add(real);
  }

  /** Whether a file was there before the call, and has not been moved to safety. */
  mayBeLost(real: string, isWrite: boolean): boolean {
    if (isWrite && this.#tested?.has(real)) return false;
    return this.resolve(real, false).kind === 'file' && !this.#origins?.values().some((from) => from === real);
  }

  noteChange(real: string): void {
    this.#changed ??= new Set();
    this.#changed.add(real);
  }

  isChanged(real: string): boolean {
    return this.#changed?.has(real) ?? false;
  }

  /** Whether a file is on disk, and no earlier step has changed it or a folder above it. */
  isUntouchedFile(path: string): boolean {
    const { real, kind } = this.resolve(path);
    return kind === 'file' && !this.#changed?.values().some((changed) => hasMark(changed) || isWithin(real, changed));
  }

  /** Undefined for anything but a text file within the limits. */
  textOnDisk(real: string): string | undefined {
    this.#texts ??= new Map();
    if (!this.#texts.has(real) && this.#texts.size < FILE_LIMITS.files) {
      const text = this.#world.disk.readText(real, FILE_LIMITS.bytes);
      this.#texts.set(real, text === undefined || hasMark(text) ? undefined : text.replaceAll('\r\n', '\n'));
    }
    return this.#texts.get(real);
  }

  /** What an earlier step of this call wrote there. */
  content(path: string): Value | undefined {
    return this.#contents?.get(this.resolve(path).real);
  }
}
