// A JavaScript project's packages: their package.json files, their scripts, and the workspaces that join them.
import { parse } from 'jsonc-parser';
import * as v from 'valibot';
import { isWithin } from '../../base/paths.ts';
import type { Running } from '../invoke.ts';
import type { ScriptFile } from '../script-files.ts';
import { compilePattern, hasWildcard } from '../shell/pattern.ts';
import { hasMark, literal } from '../value.ts';
import { findIn, findUp, folderOf, foldersUpFrom, lineAt, markUnread, runTaskCode } from './task-file.ts';
import { withArguments } from './words.ts';

const table = v.fallback(v.record(v.string(), v.unknown()), {});
const names = v.array(v.string());
const text = v.fallback(v.string(), '');

const Manifest = v.object({
  name: text,
  version: text,
  packageManager: text,
  scripts: table,
  config: table,
  dependencies: table,
  devDependencies: table,
  workspaces: v.fallback(v.union([names, v.object({ packages: names })]), []),
});

export interface Package extends v.InferOutput<typeof Manifest> {
  file: ScriptFile;
  folder: string;
}

/** Of the folders that `packages/**` stands for. */
const DEEPEST_WORKSPACE = 4;

/** Takes comments, trailing commas and the marks of unknown values, which JSON does not. */
export function parseJson({ text }: ScriptFile): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return parseLeniently(text);
  }
}

function parseLeniently(text: string): unknown {
  try {
    return parse(text.replace(/^\uFEFF/, ''), [], { allowTrailingComma: true });
  } catch {
    // Only nesting too deep for the stack gets here.
    return undefined;
  }
}

function toPackage(file: ScriptFile | undefined, running: Running): Package | undefined {
  if (!file) return undefined;
  const { success, output } = v.safeParse(Manifest, parseJson(file));
  return success ? { ...output, file, folder: folderOf(file.path) } : markUnread(running);
}

export const packageIn = (folder: string, running: Running): Package | undefined =>
  toPackage(findIn(folder, ['package.json'], running), running);

export const nearestPackage = (folder: string, running: Running): Package | undefined =>
  toPackage(findUp(folder, ['package.json'], running), running);

export function scriptOf({ scripts }: Package, name: string): string | undefined {
  const code = scripts[name];
  return typeof code === 'string' ? code : undefined;
}

/** The line of a key in one of a JSON file's top objects. */
export function lineOfKey({ text }: ScriptFile, section: string, key: string): number {
  const start = Math.max(0, text.search(new RegExp(`"${section}"\\s*:\\s*\\{`)));
  const quoted = JSON.stringify(key);
  let at = text.indexOf(quoted, start + 1);
  while (at >= 0 && !/^\s*:/.test(text.slice(at + quoted.length, at + quoted.length + 16)))
    at = text.indexOf(quoted, at + 1);
  return lineAt(text, at < 0 ? start : at);
}

/** npm hands a script each `--name=value` of its own as a variable. */
function configVariables({ program, args }: Running): [string, string][] {
  const end = args.findIndex(({ text }) => text === '--');
  return (program === 'npm' ? args.slice(0, end < 0 ? undefined : end) : []).flatMap(({ text }): [string, string][] => {
    const [, name, value = 'true'] = /^--([\w-]+)(?:=(.*))?$/s.exec(text) ?? [];
    return name ? [[`npm_config_${name.replaceAll('-', '_')}`, value]] : [];
  });
}

/** Adds the steps of one script, if the package has it. */
export function runScript(pkg: Package, name: string, args: readonly string[], running: Running): void {
  if (hasMark(name)) markUnread(running);
  const code = scriptOf(pkg, name);
  if (!code) return;
  const known: [string, unknown][] = [
    ...configVariables(running),
    ['INIT_CWD', running.context.scope.cwd],
    ['npm_execpath', 'npm'],
    ['npm_lifecycle_event', name],
    ['npm_package_name', pkg.name],
    ['npm_package_version', pkg.version],
    ...Object.entries(pkg.config).map(([key, value]): [string, unknown] => [`npm_package_config_${key}`, value]),
  ];
  const env = known.filter(([key]) => code.includes(key)).map(([key, value]) => [key, String(value)] as const);
  // A script that takes values from the rest of the file is unchanged only if the whole file is.
  const file = code.includes('npm_package_config_') ? pkg.file : { ...pkg.file, script: { name, code } };
  const line = lineOfKey(file, 'scripts', name);
  runTaskCode({ file, line, code: withArguments(code, args), cwd: pkg.folder, env }, running);
}

/** With the scripts that run before and after it, which get no arguments. */
export function runWithHooks(pkg: Package, name: string, args: readonly string[], running: Running): void {
  if (hasMark(name)) markUnread(running);
  if (scriptOf(pkg, name) === undefined) return;
  runScript(pkg, `pre${name}`, [], running);
  runScript(pkg, name, args, running);
  runScript(pkg, `post${name}`, [], running);
}

/** Remembers `npm pkg set scripts.NAME=CODE`, for the steps that follow. No code removes the script. */
export function setScript(pkg: Package, name: string, code: string | undefined, { builder }: Running): void {
  pkg.scripts[name] = code;
  const whole = { ...(parseJson(pkg.file) as object), scripts: pkg.scripts };
  builder.save(pkg.file.path, literal(JSON.stringify(whole, undefined, 2)));
}

function workspacePatterns(folder: string, running: Running): string[] {
  const pnpm = findIn(folder, ['pnpm-workspace.yaml'], running)?.text;
  const list = pnpm && /^packages:(.*(?:\n(?:[ \t#-].*)?)*)/m.exec(pnpm)?.[1];
  if (list) return list.replace(/#.*|^\s*- /gm, '').match(/[^\s'",[\]]+/g) ?? [];
  const workspaces = packageIn(folder, running)?.workspaces ?? [];
  return Array.isArray(workspaces) ? workspaces : workspaces.packages;
}

function foldersMatching(folder: string, parts: readonly string[], depth: number, running: Running): string[] {
  const [part, ...rest] = parts;
  if (part === undefined) return [folder];
  if (!hasWildcard(part)) return foldersMatching(`${folder}/${part}`, rest, depth, running);
  const entries = running.context.analysis.files.list(folder) ?? markUnread(running) ?? [];
  const matches = compilePattern(part);
  const inner = entries
    .filter((name) => name[0] !== '.' && name !== 'node_modules' && matches(name))
    .map((name) => `${folder}/${name}`)
    .filter((path) => running.builder.isFolder(path));
  if (part !== '**') return inner.flatMap((path) => foldersMatching(path, rest, depth, running));
  const deeper = depth < DEEPEST_WORKSPACE ? inner : [];
  return [
    ...foldersMatching(folder, rest, depth, running),
    ...deeper.flatMap((path) => foldersMatching(path, parts, depth + 1, running)),
  ];
}

export interface Workspace {
  folder: string;
  /** Without the root package. */
  members: Package[];
}

/** The workspace that a folder is in. A project without one has no members. */
export function workspaceOf(start: string, running: Running): Workspace {
  for (const folder of foldersUpFrom(start, running)) {
    const patterns = workspacePatterns(folder, running);
    if (patterns.length === 0) continue;
    const expand = (pattern: string): string[] =>
      foldersMatching(folder, pattern.split('/'), 0, running).map((path) => running.builder.look(path).real);
    const excluded = new Set(patterns.flatMap((pattern) => (pattern[0] === '!' ? expand(pattern.slice(1)) : [])));
    const folders = new Set(patterns.flatMap((pattern) => (pattern[0] === '!' ? [] : expand(pattern))));
    const kept = [...folders].filter((path) => path !== folder && !excluded.has(path));
    return { folder, members: kept.flatMap((path) => packageIn(path, running) ?? []) };
  }
  return { folder: nearestPackage(start, running)?.folder ?? start, members: [] };
}

const dependsOn = (pkg: Package, { name }: Package): boolean => name in pkg.dependencies || name in pkg.devDependencies;

/** The packages that these depend on, however indirectly, or those that depend on them. */
export function related(start: readonly Package[], all: readonly Package[], way: 'dependencies' | 'dependents') {
  const found = new Set(start);
  for (const pkg of found)
    for (const other of all)
      if (way === 'dependencies' ? dependsOn(pkg, other) : dependsOn(other, pkg)) found.add(other);
  return [...found].filter((pkg) => !start.includes(pkg));
}

function selectedBy(filter: string, all: readonly Package[], running: Running): Package[] {
  // Which packages have changed, as in `[origin/main]`, is not known, so any may have.
  const selector = filter.replace(/^\.\.\.\^?|\^?\.\.\.$/g, '').replace(/(?:\.\.\.)?\[.*\]$|^\{|\}(?:\[.*\])?$/g, '');
  const path = running.builder.look(selector).real;
  const [isName, isPath] = [compilePattern(selector), compilePattern(path)];
  const takesAllBeneath = running.program === 'npm';
  const named = all.filter(
    ({ name, folder }) =>
      selector === '' ||
      hasMark(selector) ||
      isName(name) ||
      isName(name.replace(/^@.*\//, '')) ||
      ((takesAllBeneath || /[./]/.test(selector)) && isPath(folder)) ||
      (takesAllBeneath && isWithin(folder, path)),
  );
  return [
    ...(/^\.\.\.\^|\^\.\.\.$/.test(filter) ? [] : named),
    ...(filter.endsWith('...') ? related(named, all, 'dependencies') : []),
    ...(filter.startsWith('...') ? related(named, all, 'dependents') : []),
  ];
}

/** Applies filters in pnpm's form, of which the other clients' are a part: names, globs, folders, `...` and `!`. */
export function filterPackages(all: readonly Package[], filters: readonly string[], running: Running): Package[] {
  const wanted = filters.filter((filter) => filter[0] !== '!');
  const chosen = new Set(wanted.length > 0 ? wanted.flatMap((filter) => selectedBy(filter, all, running)) : all);
  for (const filter of filters)
    if (filter[0] === '!') for (const pkg of selectedBy(filter.slice(1), all, running)) chosen.delete(pkg);
  return [...chosen];
}
