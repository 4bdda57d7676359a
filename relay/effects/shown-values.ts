// Reads whose output shows none of a file's values, such as `grep -q KEY .env` and `cut -d= -f1 .env`.
// Only forms that are certain are listed. Any other read is taken to show everything.
import { UNKNOWN } from '../base/unknown.ts';
import type { Invocation, PathEffect, Step } from './step.ts';

type Shown = PathEffect['shows'];

const LONGEST_SCRIPT = 300;
const has = ({ options }: Invocation, ...names: string[]): boolean => names.some((name) => options.has(name));
const values = ({ options }: Invocation, name: string): readonly string[] => options.get(name) ?? [];
const isOnly = (given: readonly string[], wanted: string): boolean => given.length === 1 && given[0] === wanted;

/** The scripts or patterns that `-e` gives, or else the first operand. None if any of them cannot be read. */
function scriptsOf(run: Invocation): readonly string[] {
  const scripts = has(run, '-e') ? values(run, '-e') : run.operands.slice(0, 1);
  const isReadable = (script: string): boolean => script.length <= LONGEST_SCRIPT && !script.includes(UNKNOWN);
  return !has(run, '-f') && scripts.every(isReadable) ? scripts : [];
}

/** A piece of a regex that cannot match `=`. */
const NAME_PART = String.raw`(?:\[\^[#\s]*=[#\s]*\]|\[(?:[Aa]-[Zz]|0-9|[_.])+\]|\[\[:(?:alnum|alpha|upper|space):\]_?\]|\\[ws]|[\w #])(?:[*?]|\\?\+)?`;
const NAME_PATTERN = new RegExp(String.raw`^(\^?)(?:${NAME_PART})+(=|\(\?==\))?$`);

function grep(run: Invocation): Shown {
  if (has(run, '-q', '-c', '-l', '--files-without-match')) return 'nothing';
  const patterns = scriptsOf(run);
  if (patterns.length === 0 || has(run, '-v', '-A', '-B', '-C', '--replace', '--passthru', '--json')) return undefined;
  const isName = (pattern: string): boolean => {
    const [, anchor, equals] = NAME_PATTERN.exec(pattern) ?? [];
    return Boolean(anchor || equals);
  };
  const isHeading = (pattern: string): boolean => pattern.startsWith(String.raw`^\[`) && !pattern.includes('|');
  const hasContext = run.args.some((word) => /^-\d/.test(word));
  return !hasContext && patterns.every(has(run, '-o') ? isName : isHeading) ? 'names' : undefined;
}

function cut(run: Invocation): Shown {
  return isOnly(values(run, '-d'), '=') && isOnly(values(run, '-f'), '1') && !has(run, '--complement')
    ? 'names'
    : undefined;
}

const SED_COMMAND = /\s*(?:\/(?:[^/\\]|\\.)*\/!?d|s([/|#@,])((?:(?!\1).)*)\1((?:(?!\1).)*)\1([gp]*))\s*(?:;|$)/gy;
const SED_NAME = new RegExp(String.raw`^(\^?)((?:${NAME_PART})*)=?$`);

/** Whether `s/pattern/replacement/` drops all that follows the first `=` of each line that is printed. */
function masks(pattern: string, replacement: string, printsOnlyMatches: boolean): boolean {
  // The value is outside every group, so only `&` or `\0` could bring it back.
  const start = /^(.*?)\.\.?(?:\*|\\?\+)\$?$/.exec(pattern)?.[1]?.replace(/\\?[()]/g, '');
  if (!start?.endsWith('=') || /&|\\0/.test(replacement)) return false;
  const name = SED_NAME.exec(start)?.[2];
  if (name === undefined) return false;
  return printsOnlyMatches || (/^(?:\[\^=\](?:\*|\\?\+))?$/.test(name) && start !== '^=');
}

function sed(run: Invocation): Shown {
  const script = scriptsOf(run).join(';');
  const commands = [...script.matchAll(SED_COMMAND)];
  if (has(run, '-i') || commands.map(([text]) => text).join('') !== script) return undefined;
  const [, , pattern, replacement = ''] = commands.find(([, delimiter]) => delimiter) ?? [];
  const isLast = commands.filter(([, delimiter]) => delimiter).length === 1;
  return pattern && masks(pattern, replacement, has(run, '-n') && isLast) ? 'names' : undefined;
}

function perl(run: Invocation): Shown {
  const [option, script = ''] = run.args;
  // Perl's replacement is a string that can hold any variable, the whole line included.
  const isMask = /^s\/=\.[*+]\$?\/[\w=*<>[\]. ]*\/g?$/.test(script);
  return option === '-pe' && isMask && !run.args.slice(2).some((word) => word.startsWith('-')) ? 'names' : undefined;
}

function awk(run: Invocation): Shown {
  const [written = ''] = scriptsOf(run);
  if (has(run, '-e', '-i', '-v') || run.args.some((word) => /^FS=/.test(word))) return undefined;
  if (/^\s*END\s*\{\s*print NR\s*\}\s*$/.test(written)) return 'nothing';
  const program = written.replace(/^\s*BEGIN\s*\{\s*FS\s*=\s*"="[\s;]*\}/, '');
  if (program === written && !isOnly(values(run, '-F'), '=')) return undefined;
  const [, condition = '', action] = /^([^{};]*)\{([^{}]*)\}\s*$/.exec(program) ?? [];
  if (action === undefined || /FS|getline|system/.test(condition + action)) return undefined;
  const rest = action.replace(/"[^"]*"/g, '""').replace(/length\(\$\d\)|\$\d\s*[=!]=\s*""|\$\d\s*\?|\$1(?!\d)/g, 'x');
  return /\$|\bprint\s*(?:[;>|\n]|$)/.test(rest) ? undefined : 'names';
}

function jq(run: Invocation): Shown {
  const listsKeys = /^(?:[.\w]+\s*\|\s*)?(?:keys(?:_unsorted)?(?:\[\])?|length|has\("[\w.-]*"\)|type|empty)$/;
  return listsKeys.test(scriptsOf(run)[0] ?? '') ? 'nothing' : undefined;
}

function openssl(run: Invocation): Shown {
  const [command = ''] = run.operands;
  const given = (option: string): boolean => run.args.includes(option);
  const isPublicPart = /^(?:rsa|ec|pkey)$/.test(command) && !given('-text') && (given('-pubout') || given('-noout'));
  return isPublicPart || command === 'x509' ? 'nothing' : undefined;
}

const concealers = new Map(
  Object.entries<(run: Invocation) => Shown>({
    'grep egrep fgrep ggrep rg': grep,
    git: (run) =>
      run.operands[0] === 'grep' && has(run, '-q', '-c', '-l', '--count', '--quiet') ? 'nothing' : undefined,
    cut,
    perl,
    'sed gsed': sed,
    'awk gawk mawk nawk': awk,
    'jq gojq jaq': jq,
    openssl,
    'wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum': () => 'nothing',
    cmp: (run) => (has(run, '-s', '--silent', '--quiet') || run.options.size === 0 ? 'nothing' : undefined),
    diff: (run) => (has(run, '-q', '--brief') ? 'nothing' : undefined),
  }).flatMap(([names, shown]) => names.split(' ').map((name) => [name, shown] as const)),
);

export const shownBy = ({ run }: Step): Shown => run && concealers.get(run.program)?.(run);

function mark({ paths, remotePaths = [] }: Step, shows: Shown): void {
  if (!shows) return;
  for (const effect of [...paths, ...remotePaths]) if (effect.access === 'read') effect.shows ??= shows;
}

/** For a program that reads the files itself. */
export function noteWhatIsShown(step: Step): void {
  if (step.paths.length > 0 || step.remotePaths) mark(step, shownBy(step));
}

/** Whether a step hands whole lines to the pipe and sends them nowhere else. */
function passesLinesOn({ run, text, paths }: Step): boolean {
  if (!run || paths.some(({ access }) => access !== 'read')) return false;
  if (text.replace(/>\s*\/dev\/null|2>&1/g, '').includes('>') || run.args.some((word) => word.startsWith('/dev/')))
    return false;
  if (/^(?:[ef]?grep|rg)$/.test(run.program)) return !has(run, '-o', '-f', '--replace');
  return /^(?:cat|sort|uniq|head|tail)$/.test(run.program) && !has(run, '-c', '--files0-from');
}

export function noteOutputDropped(step: Step): void {
  if (passesLinesOn(step)) mark(step, 'nothing');
}

/** In `cat .env | sort | cut -d= -f1`, the last of these steps decides what is shown of the first one's read. */
export function noteWhatPipeShows(stages: readonly (Step | undefined)[]): void {
  let shows: Shown;
  for (const step of stages.toReversed()) {
    if (shows && step && passesLinesOn(step)) mark(step, shows);
    else shows = step && shownBy(step);
  }
}

/** An agent's own search tool can be told to give only counts or the names of files. */
export function noteSearchMode(mode: unknown, steps: readonly Step[]): void {
  if (mode === 'count' || mode === 'files_with_matches') for (const step of steps) mark(step, 'nothing');
}
