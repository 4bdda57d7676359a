// What programs print, where that follows from their arguments. It feeds substitutions, pipes and `xargs`.
import { posix } from 'node:path';
import { UNKNOWN } from '../base/unknown.ts';
import { type Decoder, decoders } from './decoders.ts';
import { withAppended } from './drafts.ts';
import { currentBranches } from './facts/git-branch.ts';
import { absolute, normalise } from './files.ts';
import { type Running, withRole } from './invoke.ts';
import { listOf } from './selection.ts';
import { formatPrintf, unescapeText } from './shell/printf.ts';
import { filesWithMatches, searchTestOf, trackedFiles } from './special/listings.ts';
import {
  baseName,
  EMPTY,
  EVERY,
  FOUND,
  hasMark,
  join,
  literal,
  NAME,
  split,
  summarise,
  UNKNOWN_VALUE,
  type Value,
} from './value.ts';

type Printer = (running: Running) => Value;

const lines = (texts: readonly string[]): Value => literal(texts.map((text) => `${text}\n`).join(''));

const eachOperand =
  (print: (text: string, running: Running) => string): Printer =>
  (running) =>
    lines(running.operands.map(({ text }) => print(text, running)));

function echo({ args, builder }: Running): Value {
  const start = args.findIndex(({ text }) => !/^-[neE]+$/.test(text));
  const flags = join(args.slice(0, start < 0 ? undefined : start)).text;
  const { text, from } = join(start < 0 ? [] : args.slice(start), ' ');
  const printed = (flags.includes('e') ? unescapeText(text) : text) + (flags.includes('n') ? '' : '\n');
  builder.give(printed);
  return { text: printed, from };
}

function printf({ operands, builder, context }: Running): Value {
  const text = formatPrintf(operands, context.analysis);
  builder.give(text);
  return { text, from: join(operands).from };
}

function input(running: Running): Value {
  const { builder, context } = running;
  const files = withRole(running, 'read');
  if (files.length === 0) return context.stdin.text ? context.stdin : UNKNOWN_VALUE;
  const contents = files.map((file) => builder.contentOf(file, context.stdin));
  for (const { text } of contents) context.analysis.spend('expansion', text.length);
  return join(contents);
}

/** A filter's output is some of its input's lines. Only a listing, or names in one folder, is followed. */
function someLines(running: Running, keeps?: (line: string) => boolean): Value {
  const { summaries } = running.context.analysis.files;
  const { text, from } = input(running);
  const isListing = text.includes(FOUND) || text.includes(EVERY);
  const all = split({ text, from }, '\n');
  if (!isListing) {
    if (keeps && !text.includes(UNKNOWN)) {
      const kept = all.flatMap((line) =>
        hasMark(line.text) ? summaries.narrow(line.text, keeps) : keeps(line.text) ? line.text : [],
      );
      return { text: lines(kept).text, from };
    }
    const summary = summarise(all).text;
    return { text: summary.includes('/') && !/\s/.test(summary) ? `${summaries.ofList(all).text}\n` : UNKNOWN, from };
  }
  const marked = all.map((line) => line.text).filter(hasMark);
  const listed = marked.map((line) => summaries.narrow(line, keeps ?? (() => true)));
  return { text: `${listed.join('\n')}\n`, from };
}

function search(running: Running): Value {
  const listsFiles =
    running.has('--files-with-matches') || running.has('--files-without-match') || running.has('--files');
  if (!listsFiles) {
    if (running.parsed.hasAny(['-o', '-c', '-n', '-q'])) return unknown(running);
    const matches = running.parsed.hasAny(['-A', '-B', '-C']) ? undefined : searchTestOf(running);
    const wanted = !running.has('-v');
    return someLines(running, matches && ((line) => matches(line) === wanted));
  }
  return lines(
    withRole(running, 'read').map(({ text }) =>
      running.builder.isFolder(text) ? filesWithMatches(text, running) : text,
    ),
  );
}

function mktemp({ operands, has, values, builder, context }: Running): Value {
  const template = operands[0]?.text;
  const name = (template ?? 'tmp.XXX').replace(/X{3,}|$/, NAME);
  const tempDir = context.scope.variables.get('TMPDIR')?.[0]?.text ?? context.analysis.world.tempDirs[0];
  const isInTempDir = template === undefined || has('-t') || has('--tmpdir');
  const folder = values('-p')[0] ?? values('--tmpdir')[0] ?? (isInTempDir ? tempDir : undefined);
  const path = folder === undefined ? name : `${folder}/${name}`;
  if (has('-d')) context.analysis.files.noteFolder(builder.look(path).real);
  return lines([path]);
}

function ls({ operands, has, builder, context }: Running): Value {
  if (has('-l')) return UNKNOWN_VALUE;
  const { files } = context.analysis;
  const namesIn = (folder: string, mark: string): string => {
    const names = files.list(absolute(folder, builder.cwd)) ?? [];
    return files.summaries.tag(mark, listOf(has('-a') || has('-A') ? names : names.filter((name) => name[0] !== '.')));
  };
  if (operands.length === 0) return lines([namesIn('.', EVERY)]);
  return lines(operands.map(({ text }) => (!has('-d') && builder.isFolder(text) ? namesIn(text, NAME) : text)));
}

function git(running: Running): Value {
  const { parsed, has, builder, context } = running;
  const [subcommand] = parsed.subcommand;
  if (subcommand === 'ls-files' || has('--files-with-matches')) return lines([trackedFiles(running)]);
  if (has('--name-only')) return lines([FOUND]);
  const namesBranch = has('--show-current') || (has('--abbrev-ref') && running.operands[0]?.text === 'HEAD');
  if (namesBranch || (subcommand === 'symbolic-ref' && has('--short') && running.operands[0]?.text === 'HEAD')) {
    const branches = currentBranches(running);
    return lines(branches.length === 1 ? branches : [UNKNOWN]);
  }
  if (subcommand !== 'rev-parse') return UNKNOWN_VALUE;
  const { real } = builder.look('.');
  const root = (hasMark(real) ? undefined : context.analysis.world.repository(real)?.root) ?? UNKNOWN;
  if (has('--show-toplevel')) return lines([root]);
  const isGitDir = has('--git-dir') || has('--absolute-git-dir') || has('--git-common-dir');
  return lines([isGitDir ? `${root}/.git` : has('--short') ? NAME : UNKNOWN]);
}

/** A decoder may write to a file of its own, which a later step runs. */
function decoded(decode: Decoder, running: Running): Value {
  const [file] = withRole(running, 'write');
  if (!running.context.captured && !file) return EMPTY;
  const { text, from } = input(running);
  // A listing stays one, whatever parts its lines.
  if (
    running.program === 'tr' &&
    /^\\n (?:\\0+| )$/.test(running.run.args.join(' ')) &&
    (hasMark(text) || running.run.args[1] !== ' ')
  )
    return { text, from };
  running.context.analysis.spend('expansion', text.length);
  const output = { text: (hasMark(text) ? undefined : decode(text, running)) ?? UNKNOWN, from };
  if (!file || file.text === '-') return output;
  running.builder.save(file.text, output);
  return EMPTY;
}

function seq({ operands, has, parsed, context }: Running): Value {
  const numbers = operands.map(({ text }) => (/^\d+$/.test(text) ? Number(text) : Number.NaN));
  const [first = 1, last = Number.NaN] = [numbers.length > 1 ? numbers[0] : 1, numbers.at(-1)];
  if (numbers.some(Number.isNaN) || parsed.hasAny(['-f', '--format', '-s', '--separator'])) return lines([NAME]);
  const width = has('-w') ? String(Math.max(first, last)).length : 0;
  return lines([context.analysis.files.summaries.ofRange(first, last, (numbers.length > 2 && numbers[1]) || 1, width)]);
}

function dirname(path: string): string {
  const last = baseName(path);
  if (last === UNKNOWN) return UNKNOWN;
  return last.includes(FOUND) || last.includes(EVERY) ? `${posix.dirname(path)}/${NAME}` : posix.dirname(path);
}

function basename({ operands: [path, suffix] }: Running): Value {
  const name = baseName(path?.text ?? '')
    .replaceAll(UNKNOWN, NAME)
    .replaceAll(EVERY, NAME)
    .replaceAll(FOUND, NAME);
  return lines([suffix?.text && name.endsWith(suffix.text) ? name.slice(0, -suffix.text.length) : name]);
}

const unknown = (running: Running): Value => ({ text: UNKNOWN, from: input(running).from });
const realPath = eachOperand((text, { builder, has }) =>
  has('-s') ? normalise(absolute(text, builder.cwd)) : builder.look(text).real,
);

const printers = new Map(
  Object.entries<Printer>({
    cat: input,
    'tee sponge': ({ context }) => context.stdin,
    'sort tac': input,
    'head tail uniq shuf': (running) => someLines(running),
    'grep egrep fgrep rg': search,
    pwd: ({ builder, has }) => lines([has('-P') ? builder.look('.').real : builder.cwd]),
    mktemp,
    ls,
    git,
    basename,
    dirname: eachOperand(dirname),
    realpath: realPath,
    readlink: (running) => (running.has('-f') ? realPath(running) : UNKNOWN_VALUE),
    'which command': eachOperand((text) => `${UNKNOWN}/${text}`),
    seq,
    'date whoami hostname uname id uuidgen nproc': () => lines([NAME]),
    'true false : test [ mkdir sleep exit': () => EMPTY,
  }).flatMap(([names, printer]) => names.split(' ').map((name) => [name, printer] as const)),
);

export function outputOf(running: Running): Value {
  const { program, context, builder } = running;
  if (program === 'echo') return echo(running);
  if (program === 'printf') return printf(running);
  if (program === 'tee' || program === 'sponge')
    for (const { text, sink } of running.operands) {
      const appends = running.has('-a') || running.has('--append');
      builder.save(text, appends ? withAppended(builder, text, context.stdin) : context.stdin);
      sink?.(context.stdin);
    }
  const decode = decoders.get(program);
  if (decode) return decoded(decode, running);
  return context.captured ? (printers.get(program) ?? unknown)(running) : EMPTY;
}
