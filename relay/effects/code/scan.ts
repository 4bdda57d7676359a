// The effects of a one-liner or heredoc script, as far as its calls show them. The rest is opaque, like any script.

import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { absolute, normalise } from '../files.ts';
import { type Running, runChild } from '../invoke.ts';
import { expandGlob } from '../shell/glob.ts';
import { markWildcards } from '../shell/pattern.ts';
import { copyScope } from '../shell/scope.ts';
import { runCode } from '../shell/walk.ts';
import { baseName, EMPTY, literal, NAME, NONE, union } from '../value.ts';
import { type CallEffect, calls } from './calls.ts';
import { type Evaluator, evaluate, type Term } from './expressions.ts';
import { tokenise } from './tokens.ts';

type Scanned = keyof typeof calls;

const effectsByName = new Map(
  Object.entries(calls).flatMap(([language, table]) =>
    Object.entries(table).flatMap(([effect, names]) =>
      names.split(/\s+/).map((name) => [`${language} ${name}`, effect as CallEffect] as const),
    ),
  ),
);

const keyword = (args: readonly Term[], key: string): Term | undefined =>
  args.flatMap((term) => [term, ...(term.items ?? [])]).find((term) => term.key === key);

const joined = (args: readonly Term[]): string =>
  args.reduce((path, { text }) => (text[0] === '/' || path === '' ? text : `${path}/${text}`), '') || '.';

class Scanner implements Evaluator {
  readonly #language: Scanned;
  readonly #running: Running;
  readonly #context: Context;

  constructor(language: Scanned, running: Running, context: Context) {
    this.#language = language;
    this.#running = running;
    this.#context = { ...context, stdin: EMPTY };
  }

  builtIn(name: string): Term | undefined {
    const { scope, analysis } = this.#context;
    const variable = /^(?:env\.|(?:process\.env|os\.environ|environ)\.|\$?ENV[.{])([A-Z]\w*)/.exec(name)?.[1];
    if (variable)
      return { text: variable === 'HOME' ? analysis.world.home : (scope.exported.get(variable) ?? UNKNOWN) };
    if (name === 'Dir.home') return { text: analysis.world.home };
    if (name !== 'sys.argv' && name !== 'process.argv' && name !== 'ARGV') return undefined;
    analysis.spend('words', scope.positional?.length ?? 0);
    return { text: UNKNOWN, items: [...(name === 'ARGV' ? [] : [EMPTY]), ...(scope.positional ?? [])] };
  }

  #effectOf(name: string): CallEffect | undefined {
    const method = name.slice(name.indexOf('.') + 1);
    // `webbrowser.open` and the like are no files.
    const anyModule = method === 'open' ? undefined : effectsByName.get(`${this.#language} ${method}`);
    return effectsByName.get(`${this.#language} ${name}`) ?? anyModule;
  }

  isFunction(name: string): boolean {
    return (this.#language === 'perl' || this.#language === 'ruby') && this.#effectOf(name) !== undefined;
  }

  runCommand(line: string): void {
    if (line !== UNKNOWN) runCode(line, { ...this.#context, scope: copyScope(this.#context.scope) });
  }

  call(spelt: string, receiver: Term | undefined, given: readonly Term[]): Term | undefined {
    // Only a path has these methods, however it was made.
    const name = spelt.replace(/^\w*(?=\.(?:read|write)_(?:text|bytes)$)/, 'Path');
    const effect = this.#effectOf(name);
    if (!effect) return undefined;
    const args = receiver && name.startsWith('Path.') ? [receiver, ...given] : given;
    this.#context.analysis.spend(
      'words',
      args.reduce((sum, term) => sum + 1 + (term.items?.length ?? 0), 0),
    );
    const value = this.#valueOf(effect, args);
    if (!value) this.#apply(effect, args);
    return value && name.startsWith('Path.') ? { ...value, name: 'Path' } : value;
  }

  #valueOf(effect: CallEffect, args: readonly Term[]): Term | undefined {
    const { scope, analysis } = this.#context;
    const { home, tempDirs } = analysis.world;
    const text = args[0]?.text ?? UNKNOWN;
    switch (effect) {
      case 'path':
        return { text: joined(args), name: 'Path', items: args.length === 1 ? args[0]?.items : undefined };
      case 'join':
        return { text: joined(args) };
      case 'same':
        return args[0] ?? { text };
      case 'entry':
        return { text: `${text}/${NAME}` };
      case 'entry-name':
        return { text: NAME };
      case 'expand-home':
        return { text: text.replace(/^~(?=\/|$)/, () => home) };
      case 'home':
        return { text: home };
      case 'cwd':
        return { text: scope.cwd };
      case 'temp':
        return { text: tempDirs[0] };
      case 'new-temp':
        return { text: `${tempDirs[0]}/${NAME}` };
      case 'glob': {
        const pattern = joined(args.filter((term) => !term.key));
        const matches = expandGlob(pattern, scope.cwd, analysis);
        return { text: markWildcards(pattern, NAME), items: (matches.length > 0 ? matches : [pattern]).map(literal) };
      }
      case 'module':
        return { text: UNKNOWN, name: baseName(text.replace('node:', '')) };
      default:
        return undefined;
    }
  }

  /** The paths that an argument may stand for. A digit is a file descriptor. */
  #paths(term: Term | undefined): string[] {
    const texts = (term?.items ?? (term ? [term] : [])).map(({ text }) => text);
    return texts.filter((text) => text && !/^\d$/.test(text)).map((text) => absolute(text, this.#context.scope.cwd));
  }

  #open(target: Term | undefined, mode: string): void {
    const { builder } = this.#running;
    for (const path of this.#paths(target)) {
      if (!/[wax>]/.test(mode)) builder.read(path);
      if (/[wax>+]/.test(mode)) builder.write(path);
    }
  }

  #run(effect: CallEffect, args: readonly Term[]): void {
    const [first, second] = args;
    const positional = args.filter((term) => !term.key && !term.items);
    const words = effect === 'spawn' && first ? [first, ...(second?.items ?? [])] : (first?.items ?? positional);
    if (effect === 'run' && first && !first.items && words.length <= 1) this.runCommand(first.text);
    else {
      const values = words.filter((term) => !term.key).map(({ text }) => literal(text));
      runChild(values, { ...this.#context, scope: copyScope(this.#context.scope) });
    }
  }

  /** Code that is not written out is taken to be what the script was fed, or has fetched. */
  #evaluate(code: Term | undefined): void {
    const { run, builder } = this.#running;
    if (code?.text !== UNKNOWN) return;
    run.codeFrom = union(union(run.codeFrom, run.stdinFrom), builder.step.hosts.length > 0 ? ['fetch'] : NONE);
  }

  #apply(effect: CallEffect, args: readonly Term[]): void {
    const { builder } = this.#running;
    const [first, second, third] = args;
    const isUrl = /^https?:/.test(first?.text ?? '');
    if (isUrl && first) builder.fetch(first.text);
    if (effect === 'run' || effect === 'spawn') this.#run(effect, args);
    else if (effect === 'evaluate') this.#evaluate(first);
    else if (effect === 'open')
      this.#open(first, keyword(args, 'mode')?.text ?? (second && !second.key ? second.text : 'r'));
    else if (effect === 'perl-open') {
      const [, mode = '', path = ''] = /^\s*([+<>]*)\s*(.*)$/s.exec(second?.text ?? '') ?? [];
      this.#open(third ?? { text: path }, mode);
    } else if (effect !== 'fetch') {
      const isRecursive = effect === 'delete-tree' || keyword(args, 'recursive')?.name === 'true';
      const terms = isUrl ? [] : effect === 'delete-each' ? args : args.slice(0, 1);
      for (const path of terms.flatMap((term) => this.#paths(term))) this.#applyToPath(effect, path, isRecursive);
      if (effect !== 'copy' && effect !== 'move' && effect !== 'download') return;
      for (const path of this.#paths(second))
        builder.write(builder.isFolder(path) ? `${path}/${baseName(first?.text ?? '')}` : path);
    }
  }

  #applyToPath(effect: CallEffect, path: string, isRecursive: boolean): void {
    const { builder } = this.#running;
    if (effect === 'read' || effect === 'copy') builder.read(path);
    else if (effect === 'write') builder.write(path);
    else if (effect === 'move') builder.moveAway(path);
    else if (effect === 'mkdir') builder.makeFolder(path);
    else if (effect === 'metadata') builder.changeMetadata(path);
    else if (effect === 'chdir') this.#context.scope.cwd = normalise(path);
    else if (effect === 'rmdir' && !isRecursive) builder.removeFolder(path);
    else if (effect !== 'download') builder.delete(path, isRecursive);
  }
}

export function scanCode(code: string, language: Scanned | 'other', running: Running, context: Context): void {
  if (language === 'other') return;
  context.analysis.spend('expansion', code.length);
  evaluate(tokenise(code, language), language, new Scanner(language, running, context));
}
