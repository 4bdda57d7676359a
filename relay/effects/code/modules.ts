// Finds and goes through the project's own modules. Installed ones are known only by name.
import { posix } from 'node:path';
import { normalise } from '../files.ts';
import { checkLimit, FILE_LIMITS } from '../limits.ts';
import { inScriptFile, readScriptFile } from '../script-files.ts';
import { hasMark, NONE } from '../value.ts';
import type { Interpreter } from './interpreter.ts';
import { fromJson } from './library/common.ts';
import { memberOf } from './members.ts';
import { parseJavaScript } from './parsers/javascript.ts';
import { parsePython } from './parsers/python.ts';
import {
  type Bag,
  bag,
  constant,
  foreign,
  itemsOf,
  knownText,
  NULL,
  SOMETHING,
  type Thing,
  text,
  type Unit,
  type Variables,
} from './things.ts';

const EXTENSIONS = ['', '.js', '.ts', '.mjs', '.cjs', '.mts', '.cts', '.json', '.tsx', '.jsx'];

/** The files that Node, Bun or tsx would try for a path. TypeScript is imported by the name that it compiles to. */
export const javaScriptCandidates = (path: string): string[] => [
  ...EXTENSIONS.map((extension) => path + extension),
  path.replace(/\.([mc]?)js$/, '.$1ts'),
  `${path}/index.js`,
  `${path}/index.ts`,
];

export class Modules {
  readonly #machine: Interpreter;
  /** By path. Each gives the module's present exports. */
  readonly #loaded = new Map<string, () => Thing>();
  #characters = 0;

  constructor(machine: Interpreter) {
    this.#machine = machine;
  }

  /** Goes through code in a scope. Only what was asked to run is reported when it does not parse. */
  runCode(code: string, scope: Variables, isMain: boolean): Thing {
    const machine = this.#machine;
    const { process } = machine;
    process.analysis.spend('expansion', code.length * 4);
    if (machine.isPython) for (const line of code.split('\n')) checkLimit('pythonLine', line.length);
    const { body, source, isWhole } = machine.isPython ? parsePython(code) : parseJavaScript(code);
    scope.unit = { ...scope.unit, source, origin: process.analysis.origin };
    if (!isWhole) {
      // JSX and decorators are valid, though the parser lacks them.
      const isUnsupported = !machine.isPython && (/x$/.test(scope.unit.path ?? '') || /^\s*@\w/m.test(code));
      process.running.builder.step.opaque ??= hasMark(code) ? 'code' : isMain && !isUnsupported ? 'syntax' : 'file';
    }
    return machine.run(body, scope);
  }

  /** The top scope of a file, with the names that the runtime gives it. */
  scopeFor(path: string | undefined, name: string): Variables {
    const machine = this.#machine;
    const isMain = name === '__main__';
    const file = path ?? `${machine.process.cwd}/[eval]`;
    const values = machine.paths.noteNew(new Map());
    if (machine.isPython) values.set('__name__', text(name)).set('__file__', text(file));
    else {
      const exports: Bag = { ...bag(NONE, true), missing: (key) => (key === 'default' ? exports : SOMETHING) };
      const module = bag(
        [
          ['exports', exports],
          ['parent', isMain ? NULL : bag()],
        ],
        true,
      );
      for (const { fields } of [exports, module]) machine.paths.noteNew(fields);
      const [filename, dirname] = [text(file), text(posix.dirname(file))];
      const meta = {
        url: text(`file://${file}`),
        filename,
        dirname,
        path: filename,
        dir: dirname,
        main: constant(isMain),
      };
      values.set('module', module).set('exports', exports).set('__filename', filename).set('__dirname', dirname);
      values.set('import.meta', bag(Object.entries(meta), true));
      if (isMain) machine.globals.set('require.main', module);
      // Two objects are never known to differ, so an imported file is told that the main one is something else.
      else values.set('require', foreign('require.imported'));
    }
    return { kind: 'module', values, parent: undefined, unit: { path, source: '', origin: undefined } };
  }

  #isFile(path: string): boolean {
    const { process } = this.#machine;
    if (hasMark(path)) return false;
    return process.look(path).kind === 'file' || process.running.builder.saved(path) !== undefined;
  }

  #file(path: string, name: string, missing?: Bag['missing']): Thing {
    const machine = this.#machine;
    const { process, paths } = machine;
    const known = this.#loaded.get(path);
    if (known) return known();
    const file = this.#characters < FILE_LIMITS.importedBytes ? readScriptFile(path, process.running) : undefined;
    if (!file) {
      process.running.builder.step.opaque ??= 'file';
      return SOMETHING;
    }
    if (path.endsWith('.json')) return fromJson(file.text);
    this.#characters += file.text.length;
    const scope = this.scopeFor(file.path, name);
    const own: Bag = { ...bag(NONE, true), fields: scope.values, missing: missing ?? (() => SOMETHING) };
    const module = scope.values.get('module') ?? SOMETHING;
    const exports = (): Thing => (machine.isPython ? own : memberOf(machine, module, text('exports'), false));
    this.#loaded.set(path, exports);
    process.locate();
    inScriptFile(file, process.running, () => this.runCode(file.text, scope, false));
    paths.departure = undefined;
    return exports();
  }

  /** Goes through a Python file as the program. */
  runPath(path: string): Thing {
    return this.#isFile(path) ? this.#file(this.#machine.process.absolute(path), '__main__') : SOMETHING;
  }

  load(specifier: string, { path }: Pick<Unit, 'path'>): Thing {
    const machine = this.#machine;
    const folder = path ? posix.dirname(path) : machine.process.cwd;
    if (hasMark(specifier)) return machine.process.giveUp('code');
    if (machine.isPython) return this.#python(specifier, folder);
    if (/^https?:/.test(specifier)) machine.process.fetch(specifier);
    if (!/^(?:\.\.?(?:\/|$)|\/|file:)/.test(specifier)) return machine.global(machine.library.moduleName(specifier));
    const base = posix.resolve(folder, specifier.replace(/^file:\/\//, ''));
    const found = javaScriptCandidates(base).find((candidate) => this.#isFile(candidate));
    return found ? this.#file(found, specifier) : SOMETHING;
  }

  #python(specifier: string, folder: string): Thing {
    const machine = this.#machine;
    const dots = /^\.*/.exec(specifier)?.[0].length ?? 0;
    const [top = '', ...rest] = specifier.slice(dots).split('.');
    let module: Thing | undefined;
    if (dots > 0) module = this.#package(normalise(`${folder}/${'../'.repeat(dots - 1)}${top}`), `.${top}`);
    else
      for (const root of itemsOf(machine.global('sys.path'))) {
        const known = knownText(root);
        if (known !== undefined)
          module ??= this.#package(normalise(machine.process.absolute(`${known || '.'}/${top}`)), top);
      }
    return rest.reduce(
      (parent, name) =>
        parent.kind === 'object' && parent.missing
          ? parent.missing(name)
          : memberOf(machine, parent, text(name), false),
      module ?? machine.global(dots > 0 ? '' : top),
    );
  }

  /** The module or package at a path without its extension. */
  #package(path: string, name: string): Thing | undefined {
    const machine = this.#machine;
    const missing = (key: string): Thing =>
      this.#package(`${path}/${key}`, `${name}.${key}`) ?? machine.global(`${name}.${key}`);
    const isFolder = !hasMark(path) && machine.process.look(path).kind === 'directory';
    if (isFolder && this.#isFile(`${path}/__init__.py`)) return this.#file(`${path}/__init__.py`, name, missing);
    if (this.#isFile(`${path}.py`)) return this.#file(`${path}.py`, name);
    return isFolder ? { ...bag(NONE, true), missing } : undefined;
  }

  /** For `from module import *`. */
  importAll(module: Thing, scope: Variables): void {
    const machine = this.#machine;
    const names =
      module.kind === 'object'
        ? [...module.fields.keys()]
        : module.kind === 'foreign'
          ? machine.library.namesIn(module.name)
          : NONE;
    for (const name of names) if (name[0] !== '_') scope.values.set(name, memberOf(machine, module, text(name), false));
  }
}
