// The commands of cmd, and the programs of Windows, that touch files, hosts or processes.
import { posix } from 'node:path';
import { UNKNOWN } from '../../base/unknown.ts';
import type { Running } from '../invoke.ts';
import { hasWildcard } from '../shell/pattern.ts';
import { copyScope } from '../shell/scope.ts';
import { baseName, EMPTY, FOUND, join, literal, NAME, UNKNOWN_VALUE, type Value } from '../value.ts';
import { splitCommandLine } from './cmd-syntax.ts';
import { expandWildcards, localPath } from './paths.ts';
import { changeFolder, findBeneath, look, runAs, runNative, type Site } from './site.ts';

/** `/s`, `/s/q` or `/a:h`, but not a Unix path such as `/srv/app`. */
const SWITCHES =
  /^\/{1,2}(?:-?[a-z?](?::[^/]*)?(?:\/[a-z](?::[^/]*)?)*|a-?[dhrs]|mir|purge|move?|im|pid|fi|x[dfo]|[a-z]+\+?:.*|n(?:fl|dl|jh|js|[pcs])|wait|min|max)$/i;

function parse(words: readonly string[], site: Site): { has(name: string): boolean; paths: string[] } {
  const switches = words.filter((word) => SWITCHES.test(word)).flatMap((word) => word.toLowerCase().split('/'));
  const paths = words.filter((word) => !SWITCHES.test(word)).map((word) => localPath(word, site.context));
  return { has: (name) => switches.includes(name), paths };
}

const matches = (paths: readonly string[], { context }: Site): Value[] =>
  paths.flatMap((path) => expandWildcards(literal(path), context, true));

/** Given a folder, `del` and `dir` take the files in it, and with `/s` they look for the last name at every depth. */
function filesNamed(path: string, isRecursive: boolean, site: Site): Value[] {
  const isFolder = look(site, path).kind === 'directory' || path.endsWith('/');
  if (isRecursive && path !== UNKNOWN)
    return findBeneath(site, isFolder ? path : posix.dirname(path), isFolder ? [] : [baseName(path)]);
  const files = matches([isFolder ? `${path}/*` : path], site);
  return files.filter(({ text }) => look(site, text).kind !== 'directory');
}

function start(rest: string, site: Site, stdin: Value): Value {
  // The first quoted word is the window's title.
  const words = splitCommandLine(rest.replace(/^((?:\s*\/\w+)*)\s*"[^"]*"/, '$1'));
  const own = { ...site, context: { ...site.context, scope: copyScope(site.context.scope) } };
  while (SWITCHES.test(words[0] ?? ''))
    if (words.shift()?.toLowerCase() === '/d') changeFolder(own, localPath(words.shift() ?? '.', site.context));
  const [name, ...args] = words.map(literal);
  return name ? runNative(own, name, args, stdin) : EMPTY;
}

/** Undefined for a name that is not one of cmd's own. */
export function runBuiltin(name: string, rest: string, site: Site, stdin: Value): Value | undefined {
  const { has, paths } = parse(splitCommandLine(rest), site);
  const { scope } = site.context;
  const [first = '.', second = '.'] = paths;
  switch (name) {
    case 'del':
    case 'erase':
      return runAs(site, ['rm', '--', ...paths.flatMap((path) => filesNamed(path, has('s'), site))]);
    case 'rd':
    case 'rmdir':
      return runAs(site, [...(has('s') ? ['rm', '-r'] : ['rmdir']), '--', ...paths]);
    case 'md':
    case 'mkdir':
      return runAs(site, ['mkdir', '-p', '--', ...paths]);
    case 'copy':
    case 'move': {
      const sources = (paths.length > 1 ? paths.slice(0, -1) : paths)
        .flatMap((path) => path.split('+'))
        .filter(Boolean);
      return runAs(site, [
        name === 'copy' ? 'cp' : 'mv',
        '--',
        ...matches(sources, site),
        paths.length > 1 ? (paths.at(-1) as string) : '.',
      ]);
    }
    case 'ren':
    case 'rename':
      return join(
        matches([first], site).map((path) =>
          runAs(site, ['mv', '-T', '--', path, `${posix.dirname(path.text)}/${hasWildcard(second) ? NAME : second}`]),
        ),
      );
    case 'type':
    case 'more':
      return runAs(site, ['cat', '--', ...matches(paths, site)], stdin);
    case 'mklink':
      return runAs(site, ['ln', '-s', '--', second, first]);
    case 'dir':
      return join(
        has('s')
          ? filesNamed(first, true, site)
          : hasWildcard(first)
            ? matches([first], site).map(({ text }) => literal(baseName(text)))
            : [literal(NAME)],
        '\n',
      );
    case 'pushd':
    case 'cd':
    case 'chdir':
      if (name === 'pushd') scope.pushedFolders = [scope.cwd, ...scope.pushedFolders.slice(0, 64)];
      changeFolder(site, paths.join(' ') || '.');
      return EMPTY;
    case 'popd':
      changeFolder(site, scope.pushedFolders[0] ?? '.');
      scope.pushedFolders = scope.pushedFolders.slice(1);
      return EMPTY;
    case 'start':
      return start(rest, site, stdin);
    default:
      return /^(?:setlocal|endlocal|pause|cls|title|shift|color|ver|chcp)$/.test(name) ? EMPTY : undefined;
  }
}

/** Programs that come with Windows, whichever shell starts them. */
export function windowsTool({ program, args, builder, context }: Running): Value {
  const site = { text: builder.step.text, context };
  const words = args.map(({ text }) => text);
  const { has, paths } = parse(words, site);
  const [source = UNKNOWN, target = '.'] = paths;
  const url = words.find((word) => /^https?:\/\//i.test(word));
  switch (program.toLowerCase()) {
    case 'robocopy':
      if (has('l')) return UNKNOWN_VALUE;
      // A mirror deletes whatever its source lacks, so an empty source empties the target.
      if (has('mir') || has('purge'))
        runAs(site, ['rm', '-r', '--', look(site, target).real === context.scope.cwd ? target : `${target}/${FOUND}`]);
      if (has('mov') || has('move')) builder.moveAway(source);
      builder.fill(target);
      if (paths.length === 2 || has('xd') || has('xf')) builder.read(source, true);
      else
        for (const file of matches(
          paths.slice(2).map((name) => `${source}/${name}`),
          site,
        ))
          runAs(site, ['cp', '--', file, `${target}/`]);
      return UNKNOWN_VALUE;
    case 'xcopy':
      return has('l')
        ? UNKNOWN_VALUE
        : runAs(site, [
            'cp',
            '-r',
            '--',
            ...(look(site, source).kind === 'directory' ? [`${source}/.`] : matches([source], site)),
            target,
          ]);
    case 'findstr': {
      const files = words.some((word) => /^\/[cg]:/i.test(word)) ? paths : paths.slice(1);
      const found = files.flatMap((path) => filesNamed(path, has('s'), site));
      return runAs(site, ['grep', ...(has('m') ? ['-l'] : []), '-e', UNKNOWN, '--', ...found], context.stdin);
    }
    case 'taskkill':
      return runAs(site, [has('im') ? 'pkill' : 'kill', ...paths]);
    case 'format':
      return words.some((word) => /^[a-z]:\\?$/i.test(word)) ? runAs(site, ['mkfs', source]) : UNKNOWN_VALUE;
    default: {
      // certutil and bitsadmin download, and certutil also encodes one file into another.
      const files = paths.filter((path) => path[0] !== '-');
      if (url) return runAs(site, ['curl', url, ...(words.at(-1) === url ? [] : ['-o', paths.at(-1) ?? UNKNOWN])]);
      return words.some((word) => /^-(?:en|de)code/i.test(word)) ? runAs(site, ['cp', '--', ...files]) : UNKNOWN_VALUE;
    }
  }
}
