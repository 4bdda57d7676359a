import { isWithin } from '../base/paths.ts';
import { display, isKnown, UNKNOWN } from '../base/unknown.ts';
import type { Analysis } from './analysis.ts';
import { absolute, type Entry, normalise } from './files.ts';
import { LONGEST_PATH } from './limits.ts';
import { addedByContent, notePackages } from './packages/edits.ts';
import { withoutTags } from './selection.ts';
import { surelyMissing } from './shell/missing-files.ts';
import type { Scope } from './shell/scope.ts';
import type { PathEffect, Selection, Step } from './step.ts';
import { EVERY, FOUND, hasMark, NAME, plainUnknowns, UNKNOWN_VALUE, type Value } from './value.ts';

const notAFile = /^\/(?:dev\/(?:null|zero|full|u?random|std(?:in|out|err)|tty|fd\/.*|pts\/.*)|proc\/self\/fd\/.*)$/;
const socket = /^\/dev\/(?:tcp|udp)\/([^/]+)\//;
const standardInput = new Set(['-', '/dev/stdin', '/dev/fd/0', '/proc/self/fd/0']);

export const isStdin = (path: string): boolean => standardInput.has(path);

/** Of a URL, with or without a scheme, or of `user@host:path`. */
function hostOf(address: string): string {
  const rest = address.trim().replace(/^[a-z][a-z\d+.-]*:\/+/i, '');
  const authority = rest.split(/[/?#\\]/, 1)[0] ?? '';
  const host = authority.slice(authority.lastIndexOf('@') + 1).replace(/:[^:\]]*$/, '');
  // URL knows the other spellings of a host: percent escapes, other scripts, numbers for addresses.
  const canonical =
    host.length > LONGEST_PATH || /^[a-z][a-z\d.-]*$/.test(host) || hasMark(host)
      ? host
      : URL.parse(`http://${host}`)?.hostname;
  return (canonical ?? host).toLowerCase().replace(/\.$/, '');
}

/** No file has a longer path, and what judges a path may take time by the square of its length. */
const shortened = (path: string): string =>
  path.length > LONGEST_PATH ? path.slice(0, LONGEST_PATH - 1) + NAME : path;

export type StepPlace = Pick<Scope, 'cwd' | 'elsewhere'> & Partial<Pick<Scope, 'missing'>>;

/** A step while its effects are being gathered. Paths are given as spelt, relative to `cwd`. */
export class StepBuilder {
  readonly step: Step & { paths: PathEffect[]; hosts: string[]; content: string[] };
  readonly #analysis: Analysis;
  readonly #elsewhere: boolean;
  readonly #missing: readonly string[];
  #cwd: string;

  constructor(analysis: Analysis, text: string, { cwd, elsewhere, missing }: StepPlace) {
    this.#missing = surelyMissing(missing);
    this.#analysis = analysis;
    this.#elsewhere = elsewhere;
    this.#cwd = cwd;
    this.step = {
      text: hasMark(text) ? display(plainUnknowns(text)) : text,
      via: analysis.via,
      run: undefined,
      cwd: plainUnknowns(analysis.files.resolve(cwd).real),
      paths: [],
      hosts: [],
      content: [],
      opaque: undefined,
    };
    this.#noteBranches();
  }

  get cwd(): string {
    return this.#cwd;
  }

  enter(folder: string): void {
    this.#cwd = this.look(folder).real;
    this.step.cwd = plainUnknowns(this.#cwd);
    this.#noteBranches();
  }

  #noteBranches(): void {
    const branches = this.#analysis.files.facts.branchesAt(this.step.cwd);
    if (branches || this.step.branches) this.step.branches = branches;
  }

  look(path: string, followLast = true): Entry {
    return this.#analysis.files.resolve(absolute(path, this.#cwd), followLast);
  }

  isFolder(path: string): boolean {
    return this.look(path).kind === 'directory';
  }

  read(path: string, recursive = false): void {
    this.#add('read', path, recursive, 'content');
    const origin = this.#analysis.files.origin(absolute(path, this.#cwd));
    if (origin) this.#add('read', origin, recursive, 'content');
  }

  write(path: string, recursive = false): void {
    const effect = this.#add('write', path, recursive, 'content');
    if (!recursive) this.#noteLoss(effect);
  }

  /** A write that keeps what the file holds, such as an append or an edit. */
  amend(path: string, recursive = false): void {
    this.#add('write', path, recursive, 'content');
  }

  /** Puts something else at a path. A symlink that is there is replaced, not followed. */
  replace(path: string, isForced = true): void {
    const effect = this.#add('write', path, false, 'content', false);
    if (isForced) this.#noteLoss(effect);
  }

  /** Writes files of unknown names in a folder. */
  fill(folder: string): void {
    this.write(folder === UNKNOWN ? folder : `${folder || '.'}/${FOUND}`);
  }

  edit(path: string): void {
    if (this.isFolder(path)) {
      this.fill(path);
      return;
    }
    this.read(path);
    this.amend(path);
  }

  delete(path: string, recursive = false): void {
    // Deleting what a search turns up reaches down the tree, whatever does the deleting.
    this.#noteLoss(
      this.#add('delete', path, recursive || path.includes(FOUND), 'content', false, this.#among(path, recursive)),
    );
  }

  moveAway(path: string): void {
    this.#add(
      'delete',
      path.replaceAll(EVERY, NAME),
      this.look(path, false).kind === 'directory',
      'move',
      false,
      this.#among(path, true),
    );
  }

  makeFolder(path: string): void {
    this.#add('write', path, false, 'folder');
    const { real, kind } = this.look(path);
    if (kind === undefined) this.#analysis.files.noteFolder(real);
  }

  removeFolder(path: string): void {
    this.#add('delete', path.replaceAll(EVERY, NAME), false, 'folder');
  }

  changeMetadata(path: string, recursive = false): void {
    this.#add('write', path, recursive, 'metadata');
  }

  fetch(address: string): void {
    if (/^file:/i.test(address)) {
      this.read(address.replace(/^file:(?:\/\/[^/]*)?/i, ''));
      return;
    }
    const host = hostOf(address);
    // A summary in the host's name stands for each of its items.
    const hosts = (hasMark(host) && this.#analysis.files.summaries.spellOut(address)?.map(hostOf)) || [host];
    this.#analysis.spend('paths', 1);
    this.#analysis.spend('expansion', hosts.length * host.length);
    for (const each of new Set(hosts)) if (each) this.step.hosts.push(plainUnknowns(each));
  }

  /** Records literal text that the step is given or writes. */
  give(text: string): void {
    if (text.length < 3 && plainUnknowns(text).replace(UNKNOWN, '').trim() === '') return;
    this.#analysis.spend('expansion', text.length);
    const plain = plainUnknowns(text);
    if (this.step.content.at(-1) !== plain) this.step.content.push(plain);
  }

  /** Remembers what a file now holds, in case a later step runs it. */
  save(path: string, content: Value): void {
    if (this.#elsewhere || path === UNKNOWN || notAFile.test(path)) return;
    const { real } = this.look(path);
    this.#analysis.files.noteContent(real, content);
    notePackages(this.step, addedByContent(real, content, this.#analysis));
  }

  saved(path: string): Value | undefined {
    return this.#analysis.files.content(absolute(path, this.#cwd));
  }

  /** What reading a file operand would give. */
  contentOf(file: Value, stdin: Value): Value {
    const known = file.stream ?? (isStdin(file.text) ? stdin : this.saved(file.text));
    if (known || this.#elsewhere) return known ?? UNKNOWN_VALUE;
    const { real, kind } = this.look(file.text);
    return kind === 'file' ? { ...UNKNOWN_VALUE, draft: [{ file: real }] } : UNKNOWN_VALUE;
  }

  /** For a path that an operand such as `host:path` names, and for every path of a command that runs elsewhere. */
  addRemote(
    access: PathEffect['access'],
    spelt: string,
    recursive: boolean,
    kind: PathEffect['kind'],
  ): PathEffect | undefined {
    const full = shortened(normalise(absolute(spelt, this.#elsewhere ? this.#cwd : UNKNOWN)));
    if (notAFile.test(full)) return undefined;
    this.#analysis.spend('paths', 1);
    this.#analysis.spend('expansion', full.length + (this.step.remotePaths?.length ?? 0));
    const { home } = this.#analysis.world;
    // The home folder there is not this one, so the folders above this one must not count.
    const path = plainUnknowns(isWithin(full, home) ? `/~${full.slice(home.length)}` : full);
    // A glob cannot be expanded there, and `dir/*` is all that the folder holds.
    const takesAll = access === 'delete' && (path.endsWith('/*') || full.endsWith(EVERY));
    const effect = { access, path, real: path, recursive: recursive || takesAll, kind, someEntries: false };
    this.step.remotePaths = [...(this.step.remotePaths ?? []), effect];
    return effect;
  }

  #noteLoss(effect: PathEffect | undefined): void {
    if (!effect) return;
    const { access, real } = effect;
    if (this.#missing.includes(real)) return;
    const isThere = (): boolean =>
      isKnown(real) ? this.#analysis.files.mayBeLost(real, access === 'write') : access === 'delete' && real[0] === '/';
    if (this.#elsewhere || isThere()) effect.loses = true;
  }

  #among(spelt: string, takesFolders: boolean): Selection | undefined {
    const { files } = this.#analysis;
    return hasMark(spelt) ? files.summaries.select(spelt, this.#cwd, takesFolders, files) : undefined;
  }

  #add(
    access: PathEffect['access'],
    spelt: string,
    recursive: boolean,
    kind: PathEffect['kind'],
    followsLink = access !== 'delete',
    among = this.#among(spelt, recursive),
  ): PathEffect | undefined {
    if (spelt === '') return undefined;
    if (this.#elsewhere) return this.addRemote(access, spelt, recursive, kind);
    const folder = spelt.endsWith(EVERY) ? withoutTags(spelt).slice(0, -1) : undefined;
    if (folder === '' || folder?.endsWith('/')) {
      // Rewriting each file that is found is not replacing the folder.
      if (access === 'write') this.#add(access, folder + FOUND, recursive, kind, followsLink, among);
      else this.#add(access, `${folder}.`, true, kind);
      return undefined;
    }
    const { files } = this.#analysis;
    const full = absolute(spelt, spelt.includes('..') ? files.resolve(this.#cwd).real : this.#cwd);
    this.#analysis.spend('expansion', full.length);
    const path = shortened(normalise(full));
    if (access !== 'delete' && notAFile.test(path)) return undefined;
    const host = socket.exec(path)?.[1];
    if (host) {
      this.fetch(host);
      return undefined;
    }
    this.#analysis.spend('paths', 1);
    const { real } = files.resolve(full.length > LONGEST_PATH ? path : full, followsLink);
    if (access !== 'read' && kind !== 'metadata') files.noteChange(real);
    const someEntries = hasMark(path) && isKnown(path);
    this.step.paths.push({
      access,
      path: plainUnknowns(path),
      real: plainUnknowns(real),
      recursive,
      kind,
      someEntries,
      ...(among && { among }),
    });
    return this.step.paths.at(-1);
  }
}
