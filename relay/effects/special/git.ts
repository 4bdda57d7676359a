import { isWithin } from '../../base/paths.ts';
import { absolute } from '../files.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { hasWildcard, markWildcards } from '../shell/pattern.ts';
import { EVERY, FOUND, hasMark, literal, type Value } from '../value.ts';
import { restore } from './git-discard.ts';

const LARGEST_REF_LIST = 4_000_000;

/** Whether the repository has a ref such as `heads/main`. */
export function hasRef(ref: string, { builder, context }: Running): boolean {
  const { world } = context.analysis;
  const repository = world.repository(builder.look('.').real);
  if (!repository) return false;
  const { root } = repository;
  const pointer = world.disk.readText(`${root}/.git`, 4096)?.replace('gitdir:', '').trim();
  const gitDir = pointer ? absolute(pointer.replace(/\/worktrees\/[^/]+$/, ''), root) : `${root}/.git`;
  const packed = world.disk.readText(`${gitDir}/packed-refs`, LARGEST_REF_LIST) ?? '';
  return (
    builder.look(`${gitDir}/refs/${ref}`).kind === 'file' ||
    packed.includes(` refs/${ref}\n`) ||
    (repository.hasInReftable?.(`refs/${ref}`) ?? false)
  );
}

/** Without `--`, git takes a word for a branch if there is one of that name, and else for a path. */
export function isPathspec(text: string, running: Running): boolean {
  if (text[0] === ':' || hasWildcard(text) || text.includes(FOUND) || text.includes(EVERY)) return true;
  // No branch can be spelt like these.
  if (/^\.|\/$|\.lock$/.test(text)) return true;
  if (hasMark(text) || text === '') return false;
  const { builder } = running;
  // A tracked file may have been deleted: `src/old.ts` is one if `src` is there.
  const folder = /^(.+)\/[^/]+\.[a-z]\w*$/i.exec(text.slice(0, 4096))?.[1];
  const isThere = builder.look(text).kind !== undefined || (folder !== undefined && builder.isFolder(folder));
  return isThere && !['heads', 'tags', 'remotes/origin'].some((kind) => hasRef(`${kind}/${text}`, running));
}

function overwrite(pathspec: string, { builder, context }: Running): void {
  if (/^:(?:[!^]|\(exclude)/.test(pathspec)) return;
  const [, fromTop, rest = ''] = /^(?:(:\/|:\(top\))|:\([^)]*\))?(.*)$/s.exec(pathspec) ?? [];
  const top =
    fromTop && !hasMark(builder.cwd) ? context.analysis.world.repository(builder.look('.').real)?.root : undefined;
  const path = `${top ? `${top}/` : ''}${markWildcards(rest, FOUND) || '.'}`;
  builder.write(path, true);
}

/** `git checkout` and `git restore` overwrite the paths that they are given. */
export function gitCheckout(running: Running): void {
  const { operands, parsed, has, builder } = running;
  const isRestore = parsed.subcommand[0] === 'restore';
  if (
    isRestore ? has('--staged') && !has('--worktree') : parsed.hasAny(['-b', '-B', '--orphan', '--detach', '--track'])
  )
    return;
  const [first] = operands;
  const start = isRestore ? 0 : (parsed.beforeDashes ?? (first && isPathspec(first.text, running) ? 0 : 1));
  for (const { text } of operands.slice(start)) overwrite(text, running);
  for (const file of running.values('--pathspec-from-file')) {
    const { text } = builder.contentOf(literal(file), running.context.stdin);
    for (const pathspec of hasMark(text) ? [FOUND] : text.split('\n').filter(Boolean)) overwrite(pathspec, running);
  }
  if (has('--patch') && operands.length <= start) builder.fill('.');
}

/** `git show HEAD:.env` reads a version of that file. */
export function gitShow(running: Running): void {
  const { operands, builder, context } = running;
  for (const { text } of operands) {
    const path = /^[^:]*:(?:\d:)?([^/].*)$/s.exec(text)?.[1];
    if (!path) continue;
    const isRelative = /^\.\.?\//.test(path) || hasMark(builder.cwd);
    const root = isRelative ? undefined : context.analysis.world.repository(builder.look('.').real)?.root;
    const file = root ? `${root}/${path}` : path;
    const { real, kind } = builder.look(file);
    const isOverwritten = builder.step.paths.some((effect) => effect.loses && effect.real === real);
    builder.read(file);
    // The numbered stages are the sides of a conflict, as with `--ours`.
    if (kind === 'file' && isOverwritten && !/^:[1-3]:/.test(text)) restore([real], running);
  }
}

export function gitClean({ operands, builder }: Running): void {
  for (const { text } of operands.length > 0 ? operands : [literal('.')]) {
    builder.delete(builder.isFolder(text) ? `${text}/${FOUND}` : text);
  }
}

/** Given two paths of which one is outside the worktree, git compares the files as `--no-index` does. */
export function gitDiff({ operands, has, builder, context }: Running): void {
  if (operands.length !== 2 || has('--no-index') || has('--quiet')) return;
  const root = context.analysis.files.facts.worktreeOf(builder.step.cwd);
  const isOutside = operands.some(({ text }) => !root || !isWithin(builder.look(text).real, root));
  if (isOutside) for (const { text } of operands) builder.read(text, builder.isFolder(text));
}

/** `git-reset` and the like are git's subcommands as programs of their own, and hub hands its commands to git. */
export function gitByOtherName(running: Running): Value {
  const subcommand = running.program.startsWith('git-') ? [literal(running.program.slice(4))] : [];
  return runChild([literal('git'), ...subcommand, ...running.args], childContext(running));
}
