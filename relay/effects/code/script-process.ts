// The process that a script would be: its folder and variables, and the steps for what it does.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Analysis, Context } from '../analysis.ts';
import { absolute, type Entry, normalise } from '../files.ts';
import { type Running, runChild } from '../invoke.ts';
import { childScope } from '../shell/scope.ts';
import { runCode } from '../shell/walk.ts';
import type { Step } from '../step.ts';
import type { StepBuilder } from '../step-builder.ts';
import { baseName, EMPTY, FOUND, hasMark, literal, NONE, plainUnknowns, union, type Value } from '../value.ts';
import { type Bag, bag, foreign, SOMETHING, type Thing, text, textOf, type Unit } from './things.ts';

export interface Launch {
  cwd?: string | undefined;
  env?: Thing | undefined;
  input?: Value | undefined;
}

const LONGEST_STEP_TEXT = 200;
/** Stands among a value's sources for the content of a .env file. */
const ENV_FILE = '.env';

export class ScriptProcess {
  readonly analysis: Analysis;
  readonly running: Running;
  readonly context: Context;
  readonly environment: Bag;
  cwd: string;
  #place = { source: '', start: 0, end: 0 };
  #builder: StepBuilder | undefined;
  #envFiles: { reads: (() => void)[]; isLoaded: boolean; isShown: boolean } = {
    reads: [],
    isLoaded: false,
    isShown: false,
  };

  constructor(running: Running, context: Context) {
    const { analysis, scope } = context;
    this.analysis = analysis;
    this.running = running;
    this.context = context;
    this.cwd = scope.cwd;
    const { home, tempDirs } = analysis.world;
    const variables = [['HOME', home], ['PWD', scope.cwd], ['TMPDIR', tempDirs[0]], ...scope.exported] as const;
    this.environment = bag(
      variables.map(([name, value]) => [name, text(value)]),
      true,
    );
  }

  /** Says which piece of code the next effects come from. */
  at({ source }: Pick<Unit, 'source'>, start: number, end: number): void {
    this.#place = { source, start, end };
    this.#builder = undefined;
  }

  /** Does the work as code of that file. A function of another file adds that file to the chain. */
  within(unit: Unit, work: () => void): void {
    const { analysis } = this;
    const place = this.#place;
    const own = unit.origin?.via.at(-1);
    if (unit.origin?.text !== analysis.origin?.text) analysis.atOffset(place.source, place.start);
    const index = analysis.via.findLastIndex(({ path }) => path === own?.path);
    const via = own && (index < 0 ? [...analysis.via, own] : analysis.via.slice(0, index + 1));
    analysis.from(unit.origin && via ? { ...unit.origin, via } : unit.origin, work);
    this.at(place, place.start, place.end);
  }

  /** The start of the present call, as it is written. */
  get code(): string {
    const { source, start, end } = this.#place;
    return source.slice(start, Math.min(end, start + LONGEST_STEP_TEXT));
  }

  /** Brings the chain up to the present line. */
  locate(): void {
    this.analysis.atOffset(this.#place.source, this.#place.start);
  }

  /** In a file, each call is a step with its own line. What the agent typed belongs to the interpreter's step. */
  get builder(): StepBuilder {
    if (this.analysis.via.length === this.running.builder.step.via.length) return this.running.builder;
    if (!this.#builder) {
      this.locate();
      this.#builder = this.analysis.open(this.code, { ...this.context.scope, cwd: this.cwd });
    }
    return this.#builder;
  }

  giveUp(cause: NonNullable<Step['opaque']>): Thing {
    this.builder.step.opaque ??= cause;
    return SOMETHING;
  }

  absolute(path: string): string {
    return absolute(path, this.cwd);
  }

  look(path: string): Entry {
    return this.analysis.files.resolve(this.absolute(path));
  }

  enter(folder: string): void {
    this.cwd = normalise(this.absolute(folder));
  }

  /** Gives what the file holds, if the call itself wrote it. */
  read(spelt: string): Thing {
    if (spelt === '0' || spelt === '/dev/stdin')
      return text(this.context.stdin.text || UNKNOWN, this.context.stdin.from);
    if (/^https?:\/\//.test(spelt)) return this.fetch(spelt);
    const path = this.absolute(spelt);
    const { builder } = this;
    const saved = builder.saved(path);
    if (saved || builder === this.running.builder || !/^\.env\b/.test(baseName(path))) {
      builder.read(path);
      return saved ? text(saved.text, saved.from) : { ...foreign('content'), made: [text(path)] };
    }
    this.#envFiles.reads.push(() => builder.read(path));
    return foreign('', [ENV_FILE]);
  }

  noteLoaded(from: readonly string[]): void {
    this.#envFiles.isLoaded ||= from.includes(ENV_FILE);
  }

  noteShown(from: readonly string[]): void {
    this.#envFiles.isShown ||= from.includes(ENV_FILE);
  }

  /** Like `source .env`, a script that only loads a .env file into its variables shows nothing of it. */
  finish(): void {
    const { reads, isLoaded, isShown } = this.#envFiles;
    if (isShown || !isLoaded) for (const read of reads) read();
  }

  write(spelt: string, content?: Value, appends = false): void {
    if (/^\d$/.test(spelt)) return;
    const path = this.absolute(spelt);
    if (appends) this.builder.amend(path);
    else this.builder.write(path);
    if (content) this.fillWith(path, content, appends);
  }

  /** Lets later steps know what a file holds. Wholly unknown content leaves them the file on disk to go by. */
  fillWith(spelt: string, content: Value, appends: boolean, keepsUnknown = false): void {
    const { builder } = this;
    const path = this.absolute(spelt);
    this.noteShown(content.from);
    if (plainUnknowns(content.text) === UNKNOWN && content.from.length === 0 && !keepsUnknown) return;
    builder.give(content.text);
    const { real, kind } = this.look(path);
    const onDisk = (): Value => literal(kind === 'file' ? (this.analysis.files.textOnDisk(real) ?? UNKNOWN) : '');
    const before = appends ? (builder.saved(path) ?? onDisk()) : EMPTY;
    this.analysis.spend('expansion', before.text.length >> 4);
    builder.save(path, { text: before.text + content.text, from: union(before.from, content.from) });
  }

  /** `intoFolder`: a target that is a folder gets the source put inside it, as with `cp`. */
  transfer(how: 'copy' | 'move', from: string, to: string, intoFolder: boolean): void {
    const { builder } = this;
    const source = this.absolute(from);
    const { real, kind } = this.look(source);
    const isOntoFolder = this.look(to).kind === 'directory';
    const target = this.absolute(intoFolder && isOntoFolder ? `${to}/${baseName(from)}` : to);
    const content = builder.saved(source);
    if (how === 'copy') builder.read(source, kind === 'directory');
    else {
      builder.moveAway(source);
      this.analysis.files.noteMove(real, this.look(target).real);
    }
    if (isOntoFolder && !intoFolder) builder.write(`${target}/${FOUND}`);
    else builder.write(target, kind === 'directory');
    if (content) builder.save(target, content);
  }

  fetch(address: string): Thing {
    // An address with no host is relative to one that is not known.
    this.builder.fetch(address[0] === '/' ? UNKNOWN : address);
    return foreign('', ['fetch']);
  }

  /** For code that is not written out. */
  runUnknown(from: readonly string[]): Thing {
    const { run } = this.running;
    run.codeFrom = union(run.codeFrom, from);
    return this.giveUp('code');
  }

  /** Runs a line of shell code or a list of words, and returns what that prints. */
  start(command: Value | readonly Value[], { cwd = '.', env, input = EMPTY }: Launch = {}): Value {
    const variables = new Map(this.context.scope.exported);
    for (const source of [this.environment, env]) {
      for (const [name, value] of source?.kind === 'object' ? source.fields : NONE)
        if (!hasMark(name) && (source !== this.environment || !/^(?:HOME|PWD|TMPDIR)$/.test(name)))
          variables.set(name, plainUnknowns(textOf(value)));
    }
    const scope = childScope(this.context.scope, normalise(this.absolute(cwd)), variables);
    const context = { ...this.context, scope, stdin: input, captured: true };
    this.locate();
    if (!('text' in command)) return runChild(command, context);
    if (!hasMark(command.text.trimStart().charAt(0))) return runCode(command.text, context);
    this.runUnknown(command.from);
    return plainUnknowns(command.text.trim()) === UNKNOWN ? command : runCode(command.text, context);
  }
}
