// Which recipes `just` runs, and with what values.
import { UNKNOWN } from '../../../base/unknown.ts';
import { absolute, normalise } from '../../files.ts';
import type { Running } from '../../invoke.ts';
import type { ScriptFile } from '../../script-files.ts';
import { baseName, hasMark, trimEnd, UNKNOWN_VALUE, type Value } from '../../value.ts';
import { findUp, folderOf, markUnread, readTaskFile, runTaskCode, spendOnTasks } from '../task-file.ts';
import { fields, shellQuote, textsOf } from '../words.ts';
import { type Names, Parser, tokensOf } from './expression.ts';
import { JUSTFILE_NAMES, type Justfile, parseJustfile, type Recipe } from './justfile.ts';

const SYSTEMS = ['linux', 'macos', 'unix', 'openbsd'];
const isForWindows = ({ attributes }: Recipe): boolean =>
  attributes.has('windows') && !SYSTEMS.some((system) => attributes.has(system));

/** A justfile or one of its modules, as one command line runs it. */
class Module implements Names {
  readonly #justfile: Justfile;
  readonly #running: Running;
  readonly #cwd: string;
  readonly #root: string;
  readonly #values: Map<string, string>;
  readonly #done = new Set<string>();
  readonly #modules = new Map<string, Module | undefined>();
  #place: { file: ScriptFile; line: number };

  constructor(
    file: ScriptFile,
    running: Running,
    options: { cwd?: string | undefined; root?: string; overrides?: [string, string][] },
  ) {
    this.#justfile = parseJustfile(file, running);
    this.#running = running;
    this.#root = options.root ?? file.path;
    this.#values = new Map(options.overrides);
    this.#place = { file, line: 1 };
    const [folder = '.'] = this.#justfile.settings.get('working-directory') ?? [];
    this.#cwd = absolute(folder, options.cwd ?? folderOf(file.path));
    // Every variable is worked out before any recipe runs, so every backtick runs.
    for (const name of this.#justfile.variables.keys()) this.variable(name);
  }

  variable(name: string): string {
    const variable = this.#justfile.variables.get(name);
    if (variable && !this.#values.has(name)) {
      this.#values.set(name, UNKNOWN);
      this.#place = variable;
      this.#values.set(
        name,
        this.#running.context.analysis.nested(() => variable.value(this)),
      );
    }
    const value = this.#values.get(name) ?? UNKNOWN;
    spendOnTasks(this.#running, value.length);
    return value;
  }

  backtick(code: string, positional: readonly string[] = []): string {
    const { file, line } = this.#place;
    const output = runTaskCode({ file, line, code, cwd: this.#cwd, positional, captured: true }, this.#running);
    return trimEnd(output?.text ?? UNKNOWN, '\n');
  }

  call(name: string, args: readonly string[]): string {
    const [first = '', second] = args;
    const { run, context } = this.#running;
    const { home } = context.analysis.world;
    const functions: Readonly<Record<string, () => string | undefined>> = {
      env: () => run.env.get(first) ?? (first === 'HOME' ? home : second),
      justfile: () => this.#root,
      justfile_dir: () => folderOf(this.#root),
      source_dir: () => folderOf(this.#place.file.path),
      invocation_dir: () => context.scope.cwd,
      home_dir: () => home,
      parent_dir: () => folderOf(first),
      just_executable: () => 'just',
      require: () => first,
      quote: () => shellQuote(first),
      join: () => args.join('/'),
      clean: () => normalise(first),
      absolute_path: () => normalise(absolute(first, this.#cwd)),
      file_name: () => baseName(first),
      trim: () => first.trim(),
      lowercase: () => first.toLowerCase(),
      uppercase: () => first.toUpperCase(),
      replace: () => first.split(second ?? '').join(args[2] ?? ''),
      os_family: () => 'unix',
      shell: () => this.backtick(first, args.slice(1)),
    };
    const short = name.replace(/_directory(?:_native)?$/, '_dir').replace(/^env_var.*/, 'env');
    spendOnTasks(this.#running, first.length * (1 + (args[2]?.length ?? 0)));
    return (Object.hasOwn(functions, short) ? functions[short]?.() : undefined) ?? UNKNOWN;
  }

  #module(name: string): Module | undefined {
    for (const path of this.#modules.has(name) ? [] : (this.#justfile.modules.get(name) ?? [])) {
      const file = readTaskFile(path, this.#running);
      if (!file) continue;
      this.#modules.set(name, new Module(file, this.#running, { root: this.#root }));
      break;
    }
    return this.#modules.get(name);
  }

  /** Runs the recipe that the words start with, or else the default one. Returns the words that it does not take. */
  runNext([word, ...rest]: readonly string[]): readonly string[] {
    const { recipes, aliases } = this.#justfile;
    const marked = [...recipes].find(([, [recipe]]) => recipe?.attributes.has('default'));
    const spelt = word ?? marked?.[0] ?? [...recipes.keys()][0] ?? '';
    const [name = '', ...inner] = (aliases.get(spelt) ?? spelt).split('::');
    const module = this.#module(name);
    if (module) return this.#running.context.analysis.nested(() => module.runNext([...inner, ...rest]));
    if (hasMark(name)) markUnread(this.#running);
    const found = recipes.get(name)?.filter((recipe) => !isForWindows(recipe)) ?? [];
    const parameters = found[0]?.parameters ?? [];
    const args = parameters.at(-1)?.isVariadic ? rest : rest.slice(0, parameters.length);
    const key = [name, ...args].join('\n');
    spendOnTasks(this.#running, key.length + recipes.size);
    if (!this.#done.has(key)) {
      this.#done.add(key);
      for (const recipe of found) this.#running.context.analysis.nested(() => this.#runRecipe(recipe, args));
    }
    return rest.slice(args.length);
  }

  #runRecipe(recipe: Recipe, args: readonly string[]): void {
    const given = new Map<string, string>();
    const names: Names = {
      variable: (name) => given.get(name) ?? this.variable(name),
      call: (name, values) => this.call(name, values),
      backtick: (code) => this.backtick(code),
    };
    this.#place = recipe;
    for (const [index, { name, isVariadic, fallback }] of recipe.parameters.entries()) {
      const words = args.slice(index, isVariadic ? undefined : index + 1);
      given.set(name, words.length > 0 ? words.join(' ') : (fallback?.(names) ?? (isVariadic ? '' : UNKNOWN)));
    }
    const runDependencies = (runsAfter: boolean): void => {
      for (const one of this.#running.has('--no-deps') ? [] : recipe.dependencies)
        if (one.runsAfter === runsAfter) this.runNext([one.name, ...one.args.map((argument) => argument(names))]);
    };
    runDependencies(false);
    this.#runBody(recipe, args, given, names);
    runDependencies(true);
  }

  #runBody(recipe: Recipe, args: readonly string[], given: ReadonlyMap<string, string>, names: Names): void {
    const { settings, variables } = this.#justfile;
    const { file, attributes, body } = recipe;
    const exportsAll = settings.has('export');
    const env = [
      ...[...variables].flatMap(([name, { isExported }]) => (isExported || exportsAll ? name : [])),
      ...recipe.parameters.flatMap(({ name, isExported }) => (isExported || exportsAll ? name : [])),
    ].map((name) => [name, given.get(name) ?? this.variable(name)] as const);
    const folder = attributes.has('no-cd') ? this.#running.builder.cwd : attributes.get('working-directory')?.[0];
    const task = { file, env, positional: args, cwd: absolute(folder ?? '.', this.#cwd), isBlock: true };
    const indent = /^\s*/.exec(body.find((text) => text.trim()) ?? '')?.[0].length;
    const text = body.map((line) => line.slice(indent)).join('\n');
    const fill = (code: string, line: number): string => {
      this.#place = { file, line };
      return code.replace(/\{\{\{\{|\{\{((?:(?!\{\{).)*?)\}\}/gs, (_, inner?: string) =>
        inner === undefined ? '{{' : new Parser(tokensOf(inner)).expression()(names),
      );
    };
    let line = recipe.line + 1;
    const shebang = /^\s*#!(?:\S*\/env\s+(?:-S\s+)?)?(.*)/.exec(text)?.[1];
    if (shebang !== undefined || attributes.has('script')) {
      const named = shebang === undefined ? attributes.get('script') : fields(fill(shebang, line));
      const interpreter = named?.length ? named : settings.get('script-interpreter');
      runTaskCode({ ...task, line, code: fill(text, line), interpreter }, this.#running);
      return;
    }
    const interpreter = settings.get('shell')?.slice(0, 1);
    for (const command of text.split(/(?<!\\)\n/)) {
      const code = fill(command.replace(/^[@-]{1,2}/, ''), line);
      if (code.trim()) runTaskCode({ ...task, line, code, interpreter }, this.#running);
      line += command.split('\n').length;
    }
  }
}

export function just(running: Running): Value | undefined {
  const { builder, values, args } = running;
  const words = textsOf(running.operands);
  const overrides = textsOf(args).flatMap((word, index, all): [string, string][] =>
    word === '--set' ? [[all[index + 1] ?? '', all[index + 2] ?? '']] : [],
  );
  while (/^[\w-]+=/.test(words[0] ?? '')) overrides.push(words.shift()?.split(/=(.*)/s, 2) as [string, string]);
  // In `just web/build`, the folder says where the justfile is.
  const [, start = '.', name] = /^(.*\/)(.*)$/s.exec(words[0] ?? '') ?? [];
  if (name !== undefined) words.splice(0, 1, ...fields(name));
  const named = values('--justfile').at(-1) ?? running.run.env.get('JUST_JUSTFILE');
  const file = named ? readTaskFile(named, running) : findUp(start, JUSTFILE_NAMES, running);
  if (!file) return named && hasMark(named) ? markUnread(running) : undefined;
  const folder = values('--working-directory').at(-1);
  const module = new Module(file, running, { cwd: folder && builder.look(folder).real, overrides });
  if (running.parsed.command) return undefined;
  for (let rest = running.has('--evaluate') ? [] : module.runNext(words); rest.length > 0; )
    rest = module.runNext(rest);
  return UNKNOWN_VALUE;
}
