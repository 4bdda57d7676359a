// The effects of Perl, Ruby and PHP, as far as their calls show them. Every call counts, whether it is reached or not.
import { posix } from 'node:path';
import { UNKNOWN } from '../../../base/unknown.ts';
import { normalise } from '../../files.ts';
import { literal, NAME, NONE } from '../../value.ts';
import { glob } from '../library/files.ts';
import type { ScriptProcess } from '../script-process.ts';
import { tokenise } from '../tokens.ts';
import { type CallEffect, calls } from './calls.ts';
import { type Evaluator, evaluate, type Term } from './expressions.ts';

type Scanned = keyof typeof calls;

class Scanner implements Evaluator {
  readonly #language: Scanned;
  readonly #process: ScriptProcess;
  readonly #source: string;
  readonly #effects: ReadonlyMap<string, CallEffect>;
  #hasFetched = false;

  constructor(language: Scanned, process: ScriptProcess, source: string) {
    this.#language = language;
    this.#process = process;
    this.#source = source;
    this.#effects = new Map(
      Object.entries(calls[language]).flatMap(([effect, names]) =>
        names.split(/\s+/).map((name) => [name, effect as CallEffect]),
      ),
    );
  }

  at(offset: number): void {
    const end = this.#source.indexOf('\n', offset);
    this.#process.at({ source: this.#source }, offset, end < 0 ? this.#source.length : end);
  }

  builtIn(name: string): Term | undefined {
    const { scope, analysis } = this.#process.context;
    const variable = /^\$?ENV[.{]([A-Z]\w*)/.exec(name)?.[1];
    if (variable)
      return { text: variable === 'HOME' ? analysis.world.home : (scope.exported.get(variable) ?? UNKNOWN) };
    if (name === 'Dir.home') return { text: analysis.world.home };
    if (name === 'Dir.pwd') return { text: this.#process.cwd };
    if (name === 'Dir.tmpdir') return { text: analysis.world.tempDirs[0] };
    if (/^__(?:FILE|DIR|dir)__$/.test(name)) {
      const file = normalise(this.#process.absolute(scope.scriptName.text || '-'));
      return { text: name === '__FILE__' ? file : posix.dirname(file) };
    }
    if (!/^(?:[$@]?ARGV|\$argv)$/.test(name)) return undefined;
    // Perl's operands count as files that it reads, so they are not among the scope's arguments.
    const { assigned } = this.#process.running;
    const files = assigned.filter(({ role }) => role === 'read' || role === 'edit').map(({ value }) => value);
    const args = files.length > 0 ? files : (scope.positional ?? NONE);
    analysis.spend('words', args.length);
    return { text: UNKNOWN, items: [...(name === '$argv' ? [scope.scriptName] : NONE), ...args] };
  }

  #effectOf(name: string): CallEffect | undefined {
    const method = name.slice(name.indexOf('.') + 1);
    // Much that is opened is no file.
    return this.#effects.get(name) ?? (method === 'open' ? undefined : this.#effects.get(method));
  }

  isFunction(name: string): boolean {
    return this.#language !== 'php' && this.#effectOf(name) !== undefined;
  }

  runCommand(line: string): void {
    this.#process.start(literal(line));
  }

  call(name: string, args: readonly Term[]): Term | undefined {
    const effect = this.#effectOf(name);
    if (!effect) return undefined;
    const process = this.#process;
    const { home, tempDirs } = process.analysis.world;
    const [{ text } = { text: UNKNOWN }, second] = args;
    process.analysis.spend(
      'words',
      args.reduce((sum, term) => sum + 1 + (term.items?.length ?? 0), 0),
    );
    switch (effect) {
      case 'join':
        return { text: args.map((term) => term.text).join('/') };
      case 'same':
        return { text };
      case 'dirname':
        return { text: text === UNKNOWN ? text : posix.dirname(text) };
      case 'expand':
        return {
          text: text[0] === '~' ? home + text.slice(1) : second && text[0] !== '/' ? `${second.text}/${text}` : text,
        };
      case 'new-temp':
        return { text: `${tempDirs[0]}/${NAME}` };
      case 'glob':
        return { text: UNKNOWN, items: glob(process, text).map(literal) };
      default:
        this.#apply(
          effect,
          args.filter((term) => !term.key),
        );
        return undefined;
    }
  }

  #open(target: Term | undefined, mode: string): void {
    for (const path of pathsIn(target)) {
      if (!/[wax>]/.test(mode)) this.#process.read(path);
      if (/[wax>+]/.test(mode)) this.#process.write(path, undefined, !/w|^>$/.test(mode));
    }
  }

  #apply(effect: CallEffect, args: readonly Term[]): void {
    const process = this.#process;
    const [first, second, third] = args;
    if (!first) return;
    if (effect === 'run') {
      if (args.length === 1 || this.#language === 'php') this.runCommand(first.text);
      else process.start(args.map(({ text }) => literal(text)));
    } else if (effect === 'evaluate') {
      if (first.text === UNKNOWN && !first.items)
        process.runUnknown(this.#hasFetched ? ['fetch'] : process.context.stdin.from);
    } else if (/^https?:/.test(first.text)) {
      process.fetch(first.text);
      this.#hasFetched = true;
    } else if (effect === 'open') this.#open(first, second?.text ?? 'r');
    else if (effect === 'perl-open') {
      const [, mode = '', path = ''] = /^\s*([+<>]*)\s*(.*)$/s.exec(second?.text ?? '') ?? [];
      this.#open(third ?? { text: path }, mode);
    } else if (effect !== 'fetch') {
      for (const path of (effect.startsWith('delete') ? args : [first]).flatMap(pathsIn))
        this.#applyToPath(effect, path, second);
    }
  }

  #applyToPath(effect: CallEffect, path: string, second: Term | undefined): void {
    const process = this.#process;
    if (effect === 'read') process.read(path);
    else if (effect === 'write') process.write(path, second && literal(second.text));
    else if (effect === 'copy' || effect === 'move') process.transfer(effect, path, second?.text ?? UNKNOWN, true);
    else if (effect === 'chdir') process.enter(path);
    else if (effect === 'mkdir') process.builder.makeFolder(process.absolute(path));
    else if (effect === 'rmdir') process.builder.removeFolder(process.absolute(path));
    else process.builder.delete(process.absolute(path), effect === 'delete-tree');
  }
}

/** The paths that an argument may stand for. A digit is a file descriptor, and `php://` a stream. */
const pathsIn = (term: Term | undefined): string[] =>
  (term?.items ?? (term ? [term] : [])).map(({ text }) => text).filter((text) => text && !/^\d$|^php:/.test(text));

export function scanCode(code: string, language: Scanned, process: ScriptProcess): void {
  process.analysis.spend('expansion', code.length);
  evaluate(tokenise(code, language), language, new Scanner(language, process, code));
}
