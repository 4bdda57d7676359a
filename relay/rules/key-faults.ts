// Why the value of a match key can never hold. match-keys.ts says which key uses which check.
import {
  isAllowList,
  listed,
  type Match,
  type NamesOrOthers,
  type Paths,
  pathConditionsOf,
  type RunConditions,
} from '../../schema/match.ts';
import { UNKNOWN_PATTERN } from '../base/glob.ts';
import { quoted } from '../base/text.ts';
import { analyse } from '../effects/analyse.ts';
import { ADVICE, deadPatterns, isLiteral, operandAdvice, subcommandAdvice } from './dead-patterns.ts';
import { exampleWorld } from './example-world.ts';
import type { PathKey, Patterns } from './key-tests.ts';
import { createNameMatcher } from './name-matcher.ts';
import { runConditionsOf } from './run-matcher.ts';

/** A message, and then the fields beneath the key that it is about. */
export type KeyFault = [message: string, ...fields: string[]];

const EDIT_TOOLS = ['edit', 'multiedit', 'write', 'apply_patch'];
const TOOLS_THAT_RUN_NOTHING = [...EDIT_TOOLS, 'read', 'grep', 'glob', 'webfetch', 'websearch', 'notebookedit'];
const lowerCased = (names: NamesOrOthers | undefined): string[] =>
  names === undefined || isAllowList(names) ? ['*'] : listed(names).map((name) => name.toLowerCase());

function* allowListFaults(globs: Patterns | undefined): Generator<KeyFault> {
  if (globs && listed(globs).every((glob) => glob.startsWith('!')))
    yield ['"except" lists what is approved, and this has only exclusions. Leave out the "!".', 'except'];
}

export const nameFaults = (names: NamesOrOthers): Iterable<KeyFault> =>
  isAllowList(names) ? allowListFaults(names.except) : [];

export const deadInNames = (names: NamesOrOthers, advice: typeof ADVICE.actor): Iterable<string> =>
  deadPatterns(isAllowList(names) ? names.except : names, advice);

/** With the commands that each one's `except` lists. */
const withApproved = (runs: Match['run']): (string | RunConditions)[] =>
  listed(runs).flatMap((run) => [run, ...listed(runConditionsOf(run).except)]);

export function* runFaults(runs: Match['run']): Generator<KeyFault> {
  for (const run of withApproved(runs)) {
    if (typeof run === 'string' && run.startsWith('!'))
      yield [`${quoted(run)} cannot exclude from "run". Put it under "not".`];
    for (const program of listed(runConditionsOf(run).program).filter((name) => /[\s/]/.test(name))) {
      const fix = program.includes('/') ? 'Leave its folder out' : 'Put the other words under "subcommand"';
      yield [`${quoted(program)} is not a program's name. ${fix}.`, 'program'];
    }
  }
}

export function* pathFaults(key: PathKey, paths: Paths): Generator<KeyFault> {
  yield* allowListFaults(pathConditionsOf(paths).except);
  const globs = listed(pathConditionsOf(paths).path);
  if (Array.isArray(paths) && paths.length === 0) yield ['An empty list matches nothing.'];
  else if (globs.length === 0) yield ['"path" is missing here. Give the paths that count, or "except" for all others.'];
  else if (globs.every((glob) => glob.startsWith('!')))
    yield [`"${key}" has only exclusions. Add what they are taken from, such as "**" for the project.`];
}

/** The table of programs spells a subcommand's alias out before any rule sees it. */
function speltOut(command: string): string {
  if (!/^[\w-]+( [\w-]+){1,4}$/.test(command)) return command;
  const actions = [{ kind: 'shell', shell: 'bash', command } as const];
  const run = analyse({ tool: 'Bash', input: {}, actions }, exampleWorld({}))[0]?.run;
  const [program, ...words] = command.split(' ');
  const known = run?.operands.slice(0, run.subcommandLength) ?? [];
  return [program, ...words.map((word, index) => known[index] ?? word)].join(' ');
}

function* deadInRun(written: string | RunConditions): Generator<string> {
  if (typeof written === 'string' && /^\w+\(.*\)$/.test(written)) return yield* deadPatterns([written], ADVICE.program);
  const { program, subcommand, operands, env, stdin_from, code_from } = runConditionsOf(written);
  const [programs, phrases] = [listed(program), listed(subcommand)];
  for (const names of [program, stdin_from, code_from]) yield* deadPatterns(names, ADVICE.program);
  yield* deadPatterns(phrases, subcommandAdvice(programs));
  yield* deadPatterns(operands, operandAdvice(programs));
  yield* deadPatterns(Object.keys(env ?? {}), ADVICE.variable);
}

export function* deadInRuns(runs: Match['run']): Generator<string> {
  for (const run of withApproved(runs)) yield* deadInRun(run);
  // An alias does no harm where the rule lists the full name too.
  const commands = new Set(
    withApproved(runs)
      .map(runConditionsOf)
      .flatMap(({ program, subcommand }) =>
        listed(program).length === 1 ? listed(subcommand).map((phrase) => `${listed(program)[0]} ${phrase}`) : [],
      ),
  );
  for (const command of commands) {
    const full = speltOut(command);
    if (!commands.has(full))
      yield `${quoted(command)} can never match. Write ${quoted(full)}, which covers its aliases.`;
  }
}

export function* deadInPaths(key: PathKey, paths: Paths): Generator<string> {
  const { path, kind, except } = pathConditionsOf(paths);
  const globs = listed(path);
  yield* deadPatterns(globs, ADVICE.path);
  yield* deadPatterns(except, ADVICE.path);
  const onlyUnknown = globs.every((glob) => glob.startsWith('!') || glob === UNKNOWN_PATTERN);
  if (onlyUnknown && globs[0]?.startsWith('!') && globs.includes(UNKNOWN_PATTERN)) {
    yield `This matches no path that is known. Add what the exclusions are taken from, such as "**" for the project. To take them from unknown paths alone, put "unknown" first.`;
  }
  const kinds = listed(kind);
  if (key === 'read' && kinds.length > 0 && !kinds.includes('content'))
    yield 'Every read is of the kind "content". Did you mean "write"?';
  if (key === 'delete' && kinds.length > 0 && kinds.every((each) => each === 'metadata'))
    yield 'No delete is of the kind "metadata". Did you mean "write"?';
}

/** Whether no name is in both lists. This is only worked out when one has no wildcard, and neither has braces. */
export function areDisjoint(first: readonly string[], second: readonly string[], ignoreCase: boolean): boolean {
  const misses = (names: readonly string[], globs: readonly string[]): boolean =>
    names.every(isLiteral) &&
    !globs.some((glob) => glob.includes('{')) &&
    !names.some(createNameMatcher(globs, { ignoreCase }));
  return first.length > 0 && second.length > 0 && (misses(first, second) || misses(second, first));
}

function runsClash(first: RunConditions, second: RunConditions): boolean {
  const firstWords = ({ subcommand }: RunConditions): string[] =>
    listed(subcommand).map((phrase) => (phrase.startsWith('!') ? '*' : (phrase.trim().split(/\s/)[0] ?? '')));
  return (
    areDisjoint(listed(first.program), listed(second.program), true) ||
    areDisjoint(firstWords(first), firstWords(second), false)
  );
}

export function runClash(written: Match['run'], other: Match): string | undefined {
  const [runs = [], otherRuns = []] = [written, other.run].map((run) => listed(run).map(runConditionsOf));
  if (otherRuns.length > 0 && runs.every((run) => otherRuns.every((otherRun) => runsClash(run, otherRun))))
    return 'Each command is judged alone, and none is both of these. Use "any" for either, or "stdin_from" for a pipe.';
  if (other.tool && lowerCased(other.tool).every((tool) => TOOLS_THAT_RUN_NOTHING.includes(tool)))
    return 'This tool runs no program, so "run" and "tool" never hold together. Use "any" for either.';
  if (other.unknown && listed(other.unknown).every((cause) => cause === 'syntax'))
    return 'What does not parse runs no known program, so "run" and "unknown: syntax" never hold together. Use "any".';
  return undefined;
}

/** One tool may have several names, as Codex's apply_patch is both Edit and Write, so only the usual ones are compared. */
export function areOtherTools(first: NamesOrOthers, second: NamesOrOthers | undefined): boolean {
  const [tools, otherTools] = [lowerCased(first), lowerCased(second)];
  const areUsual = [...tools, ...otherTools].every((tool) => tool === 'bash' || TOOLS_THAT_RUN_NOTHING.includes(tool));
  const bothEdit = [tools, otherTools].every((names) => names.some((tool) => EDIT_TOOLS.includes(tool)));
  return areUsual && !bothEdit && areDisjoint(tools, otherTools, true);
}
