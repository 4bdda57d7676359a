// Parses a justfile, with the files that it imports.
import { absolute } from '../../files.ts';
import type { Running } from '../../invoke.ts';
import type { ScriptFile } from '../../script-files.ts';
import { folderOf, readTaskFile } from '../task-file.ts';
import { type Expression, Parser, STRING, stringValue, tokensOf } from './expression.ts';

interface Parameter {
  name: string;
  isVariadic: boolean;
  isExported: boolean;
  fallback: Expression | undefined;
}

export interface Recipe {
  file: ScriptFile;
  line: number;
  attributes: ReadonlyMap<string, string[]>;
  parameters: Parameter[];
  dependencies: { name: string; args: Expression[]; runsAfter: boolean }[];
  /** The lines after its first, empty ones included. */
  body: string[];
}

export interface Justfile {
  file: ScriptFile;
  /** A name has one recipe for each system that it names, as with `[linux]`. */
  recipes: Map<string, Recipe[]>;
  aliases: Map<string, string>;
  variables: Map<string, { value: Expression; isExported: boolean; file: ScriptFile; line: number }>;
  settings: Map<string, string[]>;
  /** The paths at which each may be. */
  modules: Map<string, string[]>;
}

export const JUSTFILE_NAMES = ['justfile', 'Justfile', '.justfile', 'JUSTFILE'];

const isString = (token: string): boolean => /^x?['"]/.test(token);

/** A statement goes on over line ends that are in strings or brackets, or that follow a backslash. */
function statementAt(text: string, start: number): string {
  const piece = new RegExp(`${STRING}|#.*|\\\\\\n|[()[\\]{}\\n]`, 'g');
  piece.lastIndex = start;
  let depth = 0;
  for (const { 0: found, index } of text.matchAll(piece)) {
    if (found === '\n' && depth <= 0) return text.slice(start, index);
    if ('([{'.includes(found)) depth++;
    else if (')]}'.includes(found)) depth--;
  }
  return text.slice(start);
}

function parseSignature(parser: Parser): Pick<Recipe, 'parameters' | 'dependencies'> {
  const parameters: Parameter[] = [];
  while (parser.next !== undefined && !parser.accept(':')) {
    const isVariadic = parser.accept('*') || parser.accept('+');
    const [isExported, name] = [parser.accept('$'), parser.take()];
    parameters.push({ name, isVariadic, isExported, fallback: parser.accept('=') ? parser.value() : undefined });
  }
  const dependencies: Recipe['dependencies'] = [];
  for (let runsAfter = false; parser.next !== undefined; ) {
    runsAfter = parser.accept('&&') || runsAfter;
    const hasArguments = parser.accept('(');
    let name = parser.take();
    while (parser.accept(':') && parser.accept(':')) name += `::${parser.take()}`;
    dependencies.push({ name, args: hasArguments ? parser.list(')') : [], runsAfter });
  }
  return { parameters, dependencies };
}

function addAttributes(tokens: readonly string[], attributes: Map<string, string[]>): void {
  let args: string[] = [];
  for (const token of tokens) {
    if (isString(token)) args.push(stringValue(token));
    else if (/^\w/.test(token)) {
      args = [];
      attributes.set(token, args);
    }
  }
}

/** Returns whether the statement is anything but a recipe. */
function addDeclaration(tokens: readonly string[], file: ScriptFile, line: number, into: Justfile): boolean {
  const [keyword = '', second = '', third] = tokens;
  const assigns = tokens.indexOf(':=');
  if (assigns < 0 && tokens.includes(':')) return false;
  const strings = tokens.filter(isString).map(stringValue);
  const folder = folderOf(file.path);
  if (keyword === 'set' && assigns !== 1) {
    if (tokens.at(-1) !== 'false') into.settings.set(second, strings);
  } else if (keyword === 'alias' && assigns === 2) into.aliases.set(second, tokens.slice(3).join(''));
  else if (assigns > 0) {
    const value = new Parser(tokens.slice(assigns + 1)).expression();
    into.variables.set(tokens[assigns - 1] ?? '', { value, isExported: keyword === 'export', file, line });
  } else if (keyword === 'mod') {
    const name = (second === '?' ? third : second) ?? '';
    const path = absolute(strings[0] ?? name, folder);
    const inFolder = ['mod.just', ...JUSTFILE_NAMES].map((inner) => `${path}/${inner}`);
    into.modules.set(name, [strings[0] ? path : `${path}.just`, ...inFolder]);
  }
  return true;
}

/** Returns the paths that it imports. */
function addFile(file: ScriptFile, into: Justfile): string[] {
  const text = file.text.replace(/^\uFEFF/, '');
  const imports: string[] = [];
  const own = new Map<string, Recipe[]>();
  let attributes = new Map<string, string[]>();
  let recipe: Recipe | undefined;
  for (let [start, line] = [0, 1]; start < text.length; ) {
    const end = text.indexOf('\n', start);
    const isBody = recipe !== undefined && /\s/.test(text.charAt(start));
    const statement = isBody ? text.slice(start, end < 0 ? undefined : end) : statementAt(text, start);
    const first = line;
    start += statement.length + 1;
    line += statement.split('\n').length;
    if (isBody) {
      recipe?.body.push(statement);
      continue;
    }
    recipe = undefined;
    const tokens = tokensOf(statement);
    if (tokens[0] === '[') addAttributes(tokens, attributes);
    if (tokens[0] === '[' || tokens.length === 0) continue;
    if (tokens[0] === 'import' && !tokens.includes(':')) imports.push(...tokens.filter(isString).map(stringValue));
    else if (!addDeclaration(tokens, file, first, into)) {
      const parser = new Parser(tokens.slice(tokens[0] === '@' ? 1 : 0));
      const name = parser.take();
      recipe = { file, line: line - 1, attributes, body: [], ...parseSignature(parser) };
      own.set(name, [...(own.get(name) ?? []), recipe]);
    }
    attributes = new Map();
  }
  // A file's own recipes come before those that it imports.
  for (const [name, recipes] of own) if (!into.recipes.has(name)) into.recipes.set(name, recipes);
  return imports;
}

export function parseJustfile(file: ScriptFile, running: Running): Justfile {
  const justfile: Justfile = {
    file,
    recipes: new Map(),
    aliases: new Map(),
    variables: new Map(),
    settings: new Map(),
    modules: new Map(),
  };
  const files = new Map([[file.path, file]]);
  for (const next of files.values()) {
    const before = [...justfile.variables];
    for (const path of addFile(next, justfile)) {
      const spelt = path.replace(/^~(?=\/)/, () => running.context.analysis.world.home);
      const imported = readTaskFile(absolute(spelt, folderOf(next.path)), running);
      if (imported) files.set(imported.path, imported);
    }
    for (const [name, variable] of before) justfile.variables.set(name, variable);
  }
  return justfile;
}
