import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { markWildcards } from '../shell/pattern.ts';
import { baseName, EMPTY, EVERY, FOUND, hasMark, join, literal, NAME, trimEnd, type Value } from '../value.ts';
import { type Clause, type FindExpression, parseFind } from './find-expression.ts';
import { endingsOf, findSearch } from './find-tests.ts';
import { fdSearch } from './listings.ts';
import { substitute } from './xargs.ts';

/** The shapes of the paths that a clause selects in a folder. */
function shapesOf(folder: string, clause: Clause, maxDepth: number): string[] {
  if (clause.names.length + clause.paths.length === 0) {
    const isNarrowed = clause.isFiltered || (clause.type === 'f' && maxDepth === 1);
    return [`${folder}/${isNarrowed ? FOUND : EVERY}`];
  }
  // The unknown folder between keeps `-name .git` from being taken for the `.git` at the top.
  const named = clause.names.map((name) => markWildcards(name, FOUND));
  return [
    ...named.map((name) => (name[0] === FOUND ? `${folder}/${name}` : `${folder}/${FOUND}/${name}`)),
    ...(named.length > 0 ? [] : clause.paths).map((path) =>
      path.startsWith(`${folder}/`)
        ? markWildcards(path, FOUND)
        : `${folder}/${FOUND}/${markWildcards(baseName(path), FOUND)}`,
    ),
  ];
}

/** The paths that a clause selects beneath a starting point, as summaries. The tree is not walked here. */
function selected(from: Value, clause: Clause, expression: FindExpression, running: Running): string[] {
  const { start, minDepth, maxDepth } = expression;
  const folder = trimEnd(from.text, '/');
  if (maxDepth === 0 || folder === UNKNOWN || running.builder.look(from.text).kind === 'file') return [from.text];
  const { args: words } = running.run;
  const isAimed =
    clause.names.length + clause.paths.length > 0 ||
    words.some((word, index) => /^-i?regex$/.test(words[index - 1] ?? '') && endingsOf(word));
  const tests = findSearch(`${folder}/`, { words, start, actions: clause.actions, minDepth, maxDepth });
  const shapes = shapesOf(folder, clause, maxDepth);
  // One shape is enough to lead rules to all that the clause selects.
  const carrier = shapes.findIndex(hasMark);
  const { summaries } = running.context.analysis.files;
  return shapes.map((shape, index) =>
    index === carrier && !hasMark(folder) ? summaries.tag(shape, { start: `${folder}/`, isAimed, ...tests }) : shape,
  );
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
  const expression = parseFind(running.args);
  const { starts, clauses, outputFiles } = expression;
  for (const path of outputFiles) builder.write(path);
  const outputs: Value[] = [];
  for (const clause of clauses) {
    const prints = clause.prints && context.captured;
    if (!prints && !clause.deletes && clause.commands.length === 0) continue;
    context.analysis.spend('words', starts.length * (clause.names.length + clause.paths.length + 1));
    context.analysis.spend('expansion', starts.length * running.args.length);
    const paths = starts.flatMap((start) => selected(start, clause, expression, running));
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
  const paths = (folders.length > 0 ? folders : ['.']).map((folder) => {
    const start = `${trimEnd(folder, '/')}/`;
    return hasMark(start)
      ? start + name
      : running.context.analysis.files.summaries.tag(start + name, { ...fdSearch(running), start });
  });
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
