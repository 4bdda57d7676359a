// Patterns that are well formed, but spelt in another tool's syntax or in a form that no value has.
import { listed } from '../../schema/match.ts';
import { repositoryName } from '../../schema/repository-name.ts';
import { expandBraces, splitGlobs, UNKNOWN_PATTERN } from '../base/glob.ts';
import { quoted } from '../base/text.ts';
import { createNameMatcher } from './name-matcher.ts';

/** Says how to mend one pattern, or nothing if it can match. */
type Advice = (glob: string) => string | undefined;

const meant = (text: string): string => `Did you mean ${quoted(text)}?`;
const withoutPrefixMark = (text: string): string => text.replace(/(:\*| \*)$/, '');

/** Claude Code's permission rules, such as `Bash(curl:*)` and `Read(./.env)`. */
function permissionRule(glob: string): string | undefined {
  const [, tool, inner = ''] = /^(\w+)\((.*)\)$/.exec(glob) ?? [];
  if (!tool) return undefined;
  const forms: [RegExp, string, string][] = [
    [/^Bash$/i, 'run', withoutPrefixMark(inner)],
    [/^(Read|Grep|Glob)$/i, 'read', inner.replace(/^\/\//, '/')],
    [/Edit$|^Write$/i, 'write', inner.replace(/^\/\//, '/')],
    [/^WebFetch$/i, 'fetch', inner.replace(/^domain:/, '')],
    [/^(Agent|Task)$/i, 'input', inner],
  ];
  const [, key = 'input', value] = forms.find(([name]) => name.test(tool)) ?? [];
  if (key === 'input' || !value) return `Write tool: ${tool}, and put what it is given under "input".`;
  return `That is a permission rule of Claude Code. Did you mean ${key}: ${quoted(value)}?`;
}

/** Alternatives that are joined as in a regex or a sentence. */
function joinedNames(glob: string): string | undefined {
  if (!expandBraces(glob).some((name) => /[|,]|^\^|\$$|^\s/.test(name))) return undefined;
  const names = glob.replace(/[\^$(){}]/g, '').split(/\s*[|,]\s*/);
  return `It is read as one name, and not as a regex or a list. Did you mean [${names.map(quoted).join(', ')}]?`;
}

const name: Advice = (glob) => permissionRule(glob) ?? joinedNames(glob);

/** Where no subcommand has a colon, unlike the tasks of rake or yarn. The number is how many words that holds for. */
const FIXED_SUBCOMMANDS = new Map(
  Object.entries({ git: 1, gh: 2, npm: 1, docker: 1, kubectl: 1, helm: 1, terraform: 2, cargo: 1, aws: 2 }),
);

/** For the words after a program's name. */
export const subcommandAdvice =
  (programs: readonly string[]): Advice =>
  (glob) => {
    const words = glob.trim().split(/\s+/);
    if (words.includes('|')) return 'Each command is judged alone. For a pipe, use "stdin_from" or "code_from".';
    if (words.some((word) => /^(&&?|\|\||;|>>?|<)$/.test(word)))
      return 'Each command is judged alone. List the commands, and use "write" or "read" for a redirect.';
    const isFixed = (program: string): boolean => words.length <= (FIXED_SUBCOMMANDS.get(program) ?? 0);
    if (glob.endsWith(':*') && programs.length > 0 && programs.every(isFixed))
      return `More words may always follow. ${meant(withoutPrefixMark(glob))}`;
    return glob.includes('|') ? joinedNames(glob) : undefined;
  };

/** Others pass options on as operands, as in `npm test -- --update`. */
const PASS_NO_OPTIONS_ON = ['git', 'gh', 'rm', 'curl', 'terraform', 'helm'];

export const operandAdvice =
  (programs: readonly string[]): Advice =>
  (glob) =>
    /^--?[a-z]/i.test(glob) && programs.length > 0 && programs.every((program) => PASS_NO_OPTIONS_ON.includes(program))
      ? 'Options go under "options".'
      : undefined;

export const ADVICE = {
  actor: name,
  tool(glob) {
    if (/^mcp__[^*?[{]+$/.test(glob) && !glob.slice(5).includes('__')) return meant(`${glob}__*`);
    return name(glob) ?? (/_\.[*+]/.test(glob) ? meant(glob.replace(/\.[*+]/g, '*')) : undefined);
  },
  program(glob) {
    if (/.:\*$/.test(glob)) return `Any arguments may always follow. ${meant(withoutPrefixMark(glob))}`;
    if (/^\w+=/.test(glob)) return 'Variables go under "env", beside "program".';
    return name(glob) ?? (/[\s/]/.test(glob) ? 'Give only the name of the program, without its folder.' : undefined);
  },
  variable: (glob) =>
    /^\$|=/.test(glob) ? `Give only the variable's name. ${meant(glob.replace(/=.*|[${}]/g, ''))}` : undefined,
  host(glob) {
    if (glob.startsWith('domain:')) return meant(glob.slice('domain:'.length));
    if (glob.startsWith('.')) return `Did you mean [${quoted(glob.slice(1))}, ${quoted(`*${glob}`)}]?`;
    if (glob.endsWith('.')) return meant(glob.slice(0, -1));
    const ascii = /[^ -~]/.test(glob) && URL.parse(`http://${glob}`)?.hostname;
    return ascii ? `Hosts are compared in their ASCII form. ${meant(ascii)}` : name(glob);
  },
  repo(glob) {
    const fromUrl = /:\/\/|@|^[^[]*:/.test(glob) && repositoryName(glob);
    if (fromUrl) return meant(fromUrl);
    if (/(\.git|\/)$/.test(glob)) return meant(glob.replace(/\.git$/, '').replace(/\/$/, '/*'));
    if (/^[\w.-]+$/.test(glob)) return meant(/\.(com|org|net|io)$/.test(glob) ? `${glob}/*` : `*/${glob}`);
    const [, first, rest] = /^([\w-]+)\/([^/]+)$/.exec(glob) ?? [];
    if (!first) return joinedNames(glob);
    return `A name starts with its host. ${meant(`github.com/${glob}`)} If ${first} is the host, write "{${first}}/${rest}".`;
  },
  branch: (glob) => (glob.startsWith('refs/heads/') ? meant(glob.slice('refs/heads/'.length)) : joinedNames(glob)),
  path: (glob) =>
    /\{[^}]*, [^}]*\}/.test(glob)
      ? `A space in braces is part of the name. ${meant(glob.replaceAll(', ', ','))}`
      : permissionRule(glob),
} satisfies Record<string, Advice>;

export const isLiteral = (glob: string): boolean => glob !== UNKNOWN_PATTERN && !/^!|[*?[{\\]/.test(glob);

/** A message for each pattern of a list that can never match, and one if its exclusions leave nothing. */
export function* deadPatterns(globs: string | readonly string[] | undefined, advise: Advice): Generator<string> {
  const { included, excluded } = splitGlobs(listed(globs));
  for (const glob of [...included, ...excluded].filter((each) => each !== UNKNOWN_PATTERN)) {
    const advice = advise(glob);
    if (advice) yield `${quoted(glob)} can never match. ${advice}`;
  }
  // In a path, a wildcard does not cross folders, so only the same glob is sure to exclude it.
  const isExcludedName = advise === ADVICE.path ? () => false : createNameMatcher(excluded);
  const isCancelled = (glob: string): boolean => excluded.includes(glob) || (isLiteral(glob) && isExcludedName(glob));
  if (included.length > 0 && included.every(isCancelled)) {
    yield 'This list excludes all that it includes, since an exclusion wins wherever it stands. For "all but these", list only the exclusions.';
  }
}
