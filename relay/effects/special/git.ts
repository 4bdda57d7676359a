import { absolute } from '../files.ts';
import type { Running } from '../invoke.ts';
import { hasWildcard, markWildcards } from '../shell/pattern.ts';
import { EVERY, FOUND, hasMark, literal } from '../value.ts';

const LARGEST_REF_LIST = 4_000_000;

function isBranch(name: string, { builder, context }: Running): boolean {
  const { world } = context.analysis;
  const repository = world.repository(builder.look('.').real);
  if (!repository) return false;
  const { root } = repository;
  const pointer = world.disk.readText(`${root}/.git`, 4096)?.replace('gitdir:', '').trim();
  const gitDir = pointer ? absolute(pointer.replace(/\/worktrees\/[^/]+$/, ''), root) : `${root}/.git`;
  const packed = world.disk.readText(`${gitDir}/packed-refs`, LARGEST_REF_LIST) ?? '';
  return ['heads', 'tags', 'remotes/origin'].some(
    (kind) =>
      builder.look(`${gitDir}/refs/${kind}/${name}`).kind === 'file' ||
      packed.includes(` refs/${kind}/${name}\n`) ||
      repository.hasInReftable?.(`refs/${kind}/${name}`),
  );
}

/** Without `--`, git takes a word for a branch if there is one of that name, and else for a path. */
function isPathspec(text: string, running: Running): boolean {
  if (text[0] === ':' || hasWildcard(text) || text.includes(FOUND) || text.includes(EVERY)) return true;
  // No branch can be spelt like these.
  if (/^\.|\/$|\.lock$/.test(text)) return true;
  if (hasMark(text) || text === '') return false;
  const { builder } = running;
  // A tracked file may have been deleted: `src/old.ts` is one if `src` is there.
  const folder = /^(.+)\/[^/]+\.[a-z]\w*$/i.exec(text.slice(0, 4096))?.[1];
  const isThere = builder.look(text).kind !== undefined || (folder !== undefined && builder.isFolder(folder));
  return isThere && !isBranch(text, running);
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
  if (has('--pathspec-from-file') || (has('--patch') && operands.length <= start)) builder.fill('.');
}

/** `git show HEAD:.env` reads a version of that file. */
export function gitShow({ operands, builder, context }: Running): void {
  for (const { text } of operands) {
    const path = /^[^:]*:(?:\d:)?([^/].*)$/s.exec(text)?.[1];
    if (!path) continue;
    const isRelative = /^\.\.?\//.test(path) || hasMark(builder.cwd);
    const root = isRelative ? undefined : context.analysis.world.repository(builder.look('.').real)?.root;
    builder.read(root ? `${root}/${path}` : path);
  }
}

export function gitClean({ operands, builder }: Running): void {
  for (const { text } of operands.length > 0 ? operands : [literal('.')]) {
    builder.delete(builder.isFolder(text) ? `${text}/${FOUND}` : text);
  }
}

/** A remote given as a URL is a host. One given by name is not looked up. */
export function gitRemote({ operands: [remote], builder }: Running): void {
  if (!remote) return;
  if (/^(?!file:)[a-z+]+:\/\//.test(remote.text)) builder.fetch(remote.text);
  else if (/^[^/:]+[@.][^/:]+:/.test(remote.text.slice(0, 256)))
    builder.fetch(remote.text.slice(0, remote.text.indexOf(':')));
}
