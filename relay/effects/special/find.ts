import { isWithin } from '../../base/paths.ts';
import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { compilePattern, markWildcards } from '../shell/pattern.ts';
import { baseName, EMPTY, EVERY, FOUND, join, literal, NAME, trimEnd, type Value } from '../value.ts';
import { type Clause, parseFind } from './find-expression.ts';
import { substitute } from './xargs.ts';

const MOST_MATCHES = 32;
const PACKS_DEPTH = 4;

/**
 * Entries that are there now and that the names select: at the top of the folder and of its dot folders, which is where
 * the files that rules guard are kept, and among git's packs, whose `.idx` is LaTeX's too. The tree is not walked.
 */
function matchesOnDisk(start: string, clause: Clause, maxDepth: number, { builder, context }: Running): string[] {
  const { files, world } = context.analysis;
  const { real } = builder.look(start);
  if (!isWithin(real, world.home) && !world.roots.some((root) => isWithin(real, root))) return [];
  const names = clause.names.map(compilePattern);
  const excluded = clause.excluded.map(compilePattern);
  const matches: string[] = [];
  let packs: string | undefined;
  const visit = (folder: string, depth: number): void => {
    for (const name of files.list(absolute(folder, builder.cwd)) ?? []) {
      if (matches.length === MOST_MATCHES) return;
      const path = `${folder}/${name}`;
      context.analysis.spend('expansion', name.length * (names.length + excluded.length));
      if (excluded.some((test) => test(name) || test(path))) continue;
      const hasType = (): boolean => clause.type === undefined || (clause.type === 'd') === builder.isFolder(path);
      if (names.some((test) => test(name)) && hasType()) matches.push(path);
      else if (name === '.git') packs ??= `${path}/objects/pack`;
      else if (depth < Math.min(2, maxDepth) && name[0] === '.') visit(path, depth + 1);
    }
  };
  visit(start, 1);
  if (packs && maxDepth >= PACKS_DEPTH) visit(packs, PACKS_DEPTH);
  return matches;
}

/** The paths that a clause selects beneath a starting point, mostly as partly known ones. */
function selected(start: Value, clause: Clause, maxDepth: number, running: Running): string[] {
  const folder = trimEnd(start.text, '/');
  if (maxDepth === 0 || folder === UNKNOWN || running.builder.look(start.text).kind === 'file') return [start.text];
  if (clause.names.length + clause.paths.length === 0) {
    const isNarrowed = clause.isFiltered || (clause.type === 'f' && maxDepth === 1);
    return [`${folder}/${isNarrowed ? FOUND : EVERY}`];
  }
  // The unknown folder between keeps `-name .git` from being taken for the `.git` at the top.
  const named = clause.names.map((name) => markWildcards(name, FOUND));
  const patterns = [
    ...named.map((name) => (name[0] === FOUND ? `${folder}/${name}` : `${folder}/${FOUND}/${name}`)),
    ...(named.length > 0 ? [] : clause.paths).map((path) =>
      path.startsWith(`${folder}/`)
        ? markWildcards(path, FOUND)
        : `${folder}/${FOUND}/${markWildcards(baseName(path), FOUND)}`,
    ),
  ];
  const isDecidable = !clause.isFiltered && clause.paths.length === 0;
  return isDecidable ? [...patterns, ...matchesOnDisk(folder, clause, maxDepth, running)] : patterns;
}

function execute(command: readonly Value[], inOwnFolder: boolean, paths: readonly string[], running: Running): Value {
  const outputs = paths.map((path) => {
    const context = childContext(running, EMPTY);
    const item = inOwnFolder ? absolute(path, running.builder.cwd) : path;
    if (inOwnFolder) context.scope.cwd = `${item.slice(0, item.lastIndexOf('/'))}/${NAME}`;
    return runChild(substitute(command, '{}', literal(item), running), context);
  });
  return join(outputs);
}

export function find(running: Running): Value {
  const { builder, context } = running;
  const { starts, clauses, maxDepth, outputFiles } = parseFind(running.args);
  for (const path of outputFiles) builder.write(path);
  const outputs: Value[] = [];
  for (const clause of clauses) {
    const prints = clause.prints && context.captured;
    if (!prints && !clause.deletes && clause.commands.length === 0) continue;
    context.analysis.spend('words', starts.length * (clause.names.length + clause.paths.length + 1));
    const paths = starts.flatMap((start) => selected(start, clause, maxDepth, running));
    if (clause.deletes) for (const path of paths) builder.delete(path, builder.isFolder(path));
    for (const { words, inOwnFolder } of clause.commands) outputs.push(execute(words, inOwnFolder, paths, running));
    if (prints) outputs.push(literal(clause.prints === 'paths' ? `${paths.join('\n')}\n` : UNKNOWN));
  }
  return join(outputs);
}

export function fd(running: Running): Value {
  const { operands, parsed, values, has } = running;
  const [pattern, ...folders] = operands.map(({ text }) => text);
  const [extension] = values('-e');
  const takesAll =
    (pattern === undefined || /^\.?\*?$/.test(pattern)) &&
    !parsed.hasAny(['-e', '-S', '--changed-within', '--changed-before']);
  const name = takesAll
    ? EVERY
    : has('-g') && pattern
      ? `${FOUND}/${markWildcards(pattern, FOUND)}`
      : FOUND + (extension ? `.${extension}` : '');
  const paths = (folders.length > 0 ? folders : ['.']).map((folder) => `${trimEnd(folder, '/')}/${name}`);
  if (!parsed.command) return literal(`${paths.join('\n')}\n`);
  const words = parsed.command
    .filter(({ text }) => text !== ';')
    .map((word) => ({ ...word, text: word.text.replace(/\{[./]+\}/g, '{}') }));
  return execute(
    words.some(({ text }) => text.includes('{}')) ? words : [...words, literal('{}')],
    false,
    paths,
    running,
  );
}
