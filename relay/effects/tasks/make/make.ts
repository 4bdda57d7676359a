// The command line of make.
import { UNKNOWN } from '../../../base/unknown.ts';
import { Arguments } from '../../arguments.ts';
import type { Running } from '../../invoke.ts';
import type { ScriptFile } from '../../script-files.ts';
import { isStdin } from '../../step-builder.ts';
import { hasMark, literal, trimEnd, UNKNOWN_VALUE, type Value } from '../../value.ts';
import { findIn, markUnread, readTaskFile, runTaskCode } from '../task-file.ts';
import { fields, shellQuote, shellWords, textsOf } from '../words.ts';
import { Goals, type RecipeCommand } from './goals.ts';
import { Makefile, type Place, parseAssignment, type Side, targetName } from './makefile.ts';
import { asShellCode, withoutUnset } from './variables.ts';

const DEFAULTS = {
  MAKE: 'make',
  RM: 'rm -f',
  CC: 'cc',
  CXX: 'g++',
  CPP: 'cc -E',
  AR: 'ar',
  AS: 'as',
  SHELL: '/bin/sh',
};

/** One run of make, which may read its makefiles once for each side of the conditions that it cannot decide. */
interface Request {
  running: Running;
  cwd: string;
  files: readonly [ScriptFile, ...ScriptFile[]];
  goals: string[];
  overrides: string[];
  isDryRun: boolean;
  /** By line and code, so that a further reading adds only the steps that differ. */
  printed: Map<string, string>;
}

function makefilesOf(running: Running): ScriptFile[] {
  const { builder, context, values } = running;
  if (hasMark(builder.cwd)) markUnread(running);
  const named = values('--file').map((path) => {
    if (isStdin(path)) return { path: '/dev/stdin', text: context.stdin.text };
    return hasMark(path) ? markUnread(running) : readTaskFile(path, running);
  });
  const files = named.length > 0 ? named : [findIn('.', ['GNUmakefile', 'makefile', 'Makefile'], running)];
  if (files.some((file) => file?.text === UNKNOWN)) markUnread(running);
  const evaluated = values('--eval').map((text) => ({ path: '/dev/stdin', text }));
  return [...evaluated, ...files.filter((file) => file !== undefined)];
}

function setInitialVariables({ variables, exported }: Makefile, { running, cwd, goals, overrides }: Request): void {
  const { home } = running.context.analysis.world;
  for (const [name, text] of Object.entries(DEFAULTS)) variables.set(name, text, 'default');
  for (const [name, text] of [['HOME', home], ['PWD', running.context.scope.cwd], ...running.run.env] as const)
    variables.set(name, text, running.has('--environment-overrides') ? 'command line' : 'environment');
  const own = { CURDIR: cwd, MAKECMDGOALS: goals.join(' '), MAKEFILE_LIST: '', MAKE_VERSION: UNKNOWN };
  for (const [name, text] of Object.entries(own)) variables.set(name, text, 'file');
  for (const assignment of overrides.flatMap((word) => parseAssignment(word) ?? [])) {
    variables.assign({ ...assignment, origin: 'command line' });
    exported.add(assignment.name);
  }
}

function environmentOf({ variables, exported, exportsAll, rules }: Makefile, request: Request): [string, string][] {
  const all = exportsAll || rules.has('.EXPORT_ALL_VARIABLES') ? [...variables.table] : [];
  const names = [
    ...exported,
    ...all.flatMap(([name, { origin, text }]) => (origin === 'file' && !text.includes('$') ? name : [])),
  ];
  const env = names
    .filter((name) => /^\w+$/.test(name) && variables.table.has(name))
    .map((name): [string, string] => [name, asShellCode(variables.value(name))]);
  // This is how a make that the recipe starts gets `-n` and the overrides.
  const flags = [...(request.isDryRun ? ['-n'] : []), ...request.overrides.map(shellQuote)];
  return flags.length > 0 ? [...env, ['MAKEFLAGS', flags.join(' ')]] : env;
}

/** Returns whether it met a condition that it could not decide. */
function follow(request: Request, side: Side): boolean {
  const { running, cwd, files, printed } = request;

  function shell(text: string, { file, line }: Place): string {
    const code = asShellCode(text);
    const key = `${file.path}:${line}:${code}`;
    const output = printed.get(key) ?? runTaskCode({ file, line, code, cwd, captured: true }, running)?.text ?? UNKNOWN;
    printed.set(key, output);
    return trimEnd(output, '\n').replaceAll('\n', ' ');
  }

  function runCommand({ file, line, text: code, isBlock, isAlwaysRun, ifMissing }: RecipeCommand): void {
    if (request.isDryRun && !isAlwaysRun) return;
    const env = environmentOf(makefile, request);
    const key = `${file.path}:${line}:${code}:${env}`;
    if (printed.has(key)) return;
    printed.set(key, '');
    const interpreter = fields(withoutUnset(makefile.variables.value('SHELL')));
    runTaskCode({ file, line, code, cwd, env, isBlock, interpreter, ifMissing }, running);
  }

  const makefile = new Makefile({ running, cwd, file: files[0] }, side, shell);
  makefile.includeFolders = running.values('--include-dir');
  setInitialVariables(makefile, request);
  for (const file of files) makefile.read(file);
  const goals = new Goals(makefile, runCommand);
  const names = request.goals.length > 0 ? request.goals : fields(makefile.variables.plain('$(.DEFAULT_GOAL)'));
  for (const name of names) goals.build(targetName(name));
  return makefile.hasGuessed;
}

export function make(running: Running): Value | undefined {
  const [first, ...others] = makefilesOf(running);
  if (!first) return undefined;
  const flags = shellWords(running.run.env.get('MAKEFLAGS') ?? '');
  const dashed = flags.map((word, index) => literal(index === 0 && /^[a-z]+$/i.test(word) ? `-${word}` : word));
  const inherited = new Arguments(dashed, running.parsed.spec);
  const words = textsOf([...inherited.operands, ...running.operands]);
  const isJobCount = (word: string): boolean => running.has('--jobs') && (/^\d+$/.test(word) || word === UNKNOWN);
  const request: Request = {
    running,
    cwd: running.builder.look('.').real,
    files: [first, ...others],
    goals: textsOf(running.operands).filter((word) => !word.includes('=') && !isJobCount(word)),
    overrides: words.filter((word) => word.includes('=')),
    isDryRun: [running.parsed, inherited].some((parsed) => parsed.hasAny(['--dry-run', '--question', '--touch'])),
    printed: new Map(),
  };
  if (follow(request, 'first')) for (const side of ['last', 'second'] as const) follow(request, side);
  return UNKNOWN_VALUE;
}
