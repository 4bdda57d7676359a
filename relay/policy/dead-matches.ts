// Finds the parts of a match that can never hold. A policy that is in force keeps loading with them.
import { isDeepStrictEqual } from 'node:util';
import { listed, type Match, pathConditionsOf, type RunConditions } from '../../schema/match.ts';
import { UNKNOWN_PATTERN } from '../base/glob.ts';
import { analyse } from '../effects/analyse.ts';
import { exampleWorld } from '../rules/example-world.ts';
import { createNameMatcher } from '../rules/name-matcher.ts';
import { runConditionsOf } from '../rules/run-matcher.ts';
import { ADVICE, deadPatterns, isLiteral, operandAdvice, subcommandAdvice } from './dead-patterns.ts';
import type { Fault } from './match-faults.ts';
import { quoted } from './problems.ts';
import type { KeyPath } from './read-document.ts';

const EDIT_TOOLS = ['edit', 'multiedit', 'write', 'apply_patch'];
const TOOLS_THAT_RUN_NOTHING = [...EDIT_TOOLS, 'read', 'grep', 'glob', 'webfetch', 'websearch', 'notebookedit'];
const lowerCased = (names: readonly string[]): string[] => names.map((name) => name.toLowerCase());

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
  for (const names of [program, stdin_from, code_from]) yield* deadPatterns(listed(names), ADVICE.program);
  yield* deadPatterns(phrases, subcommandAdvice(programs));
  yield* deadPatterns(listed(operands), operandAdvice(programs));
  yield* deadPatterns(Object.keys(env ?? {}), ADVICE.variable);
}

/** An alias does no harm where the rule lists the full name too. */
function* deadAliases(runs: readonly RunConditions[]): Generator<string> {
  const commands = new Set(
    runs.flatMap(({ program, subcommand }) =>
      listed(program).length === 1 ? listed(subcommand).map((phrase) => `${listed(program)[0]} ${phrase}`) : [],
    ),
  );
  for (const command of commands) {
    const full = speltOut(command);
    if (!commands.has(full))
      yield `${quoted(command)} can never match. Write ${quoted(full)}, which covers its aliases.`;
  }
}

function* deadInPaths(key: 'read' | 'write' | 'delete', match: Match): Generator<string> {
  const paths = match[key];
  if (!paths) return;
  const { path, kind } = pathConditionsOf(paths);
  const globs = listed(path);
  yield* deadPatterns(globs, ADVICE.path);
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

/** Whether no name is in both lists. It can be told only cheaply when one has no wildcard, and neither has braces. */
function areDisjoint(first: readonly string[], second: readonly string[], ignoreCase: boolean): boolean {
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

/** Why two matches cannot hold for the same step, judged by their own keys. */
function clashOf(first: Match, second: Match): string | undefined {
  const [runs = [], otherRuns = []] = [first, second].map(({ run }) => listed(run).map(runConditionsOf));
  if (runs.length > 0 && otherRuns.length > 0 && runs.every((run) => otherRuns.every((other) => runsClash(run, other))))
    return 'Each command is judged alone, and none is both of these. Use "any" for either, or "stdin_from" for a pipe.';
  const [tools = [], otherTools = []] = [first, second].map(({ tool }) => lowerCased(listed(tool)));
  if (runs.length > 0 && otherTools.length > 0 && otherTools.every((tool) => TOOLS_THAT_RUN_NOTHING.includes(tool)))
    return 'This tool runs no program, so "run" and "tool" never hold together. Use "any" for either.';
  if (runs.length > 0 && second.unknown && listed(second.unknown).every((cause) => cause === 'syntax'))
    return 'What does not parse runs no known program, so "run" and "unknown: syntax" never hold together. Use "any".';

  // One tool may have several names, as Codex's apply_patch is both Edit and Write, so only the usual ones are compared.
  const areUsual = [...tools, ...otherTools].every((tool) => tool === 'bash' || TOOLS_THAT_RUN_NOTHING.includes(tool));
  const bothEdit = [tools, otherTools].every((names) => names.some((tool) => EDIT_TOOLS.includes(tool)));
  const clashes = {
    tool: areUsual && !bothEdit && areDisjoint(tools, otherTools, true),
    repo: areDisjoint(listed(first.repo), listed(second.repo), true),
    branch: areDisjoint(listed(first.branch), listed(second.branch), false),
    actor: String(listed(first.actor)) === 'lead' && String(listed(second.actor)) === 'subagent',
  };
  const [key] = Object.entries(clashes).find(([, clash]) => clash) ?? [];
  return key && `No call has both of these as its "${key}". Put them in one list for either.`;
}

const conjuncts = (match: Match): Match[] => [match, ...listed(match.all).flatMap(conjuncts)];

/**
 * How much comparing is left for one policy, in characters of the matches compared. It grows with the square of their
 * number, and a hook waits while a repository's policy is compiled.
 */
export const comparisonBudget = (): { left: number } => ({ left: 2_000_000 });
export type Budget = ReturnType<typeof comparisonBudget>;

const MAX_COMPARED = 20;

function contradictionIn(parts: readonly Match[], budget: Budget): string | undefined {
  if (budget.left < 0) return undefined;
  const size = JSON.stringify(parts.map(({ any, all, ...own }) => own)).length;
  budget.left -= size * Math.max(parts.length, size / 100);
  if (budget.left < 0) return undefined;
  const isRequired = ([key, value]: [string, unknown]): boolean =>
    parts.some((part) => isDeepStrictEqual(listed(part[key as keyof Match]), listed(value)));
  if (parts.flatMap(({ not }) => listed(not)).some((denied) => Object.entries(denied).every(isRequired)))
    return 'Its "not" rules out what it requires.';
  return parts.flatMap((first) => parts.map((second) => clashOf(first, second))).find(Boolean);
}

/** `around` holds the matches that must hold together with this one. */
export function* deadMatches(
  match: Match,
  path: KeyPath,
  budget: Budget,
  around: readonly Match[] = [],
): Generator<Fault> {
  const at = (key: string, messages: Iterable<string>): Fault[] =>
    [...messages].map((message) => ({ path: [...path, key], message }));
  for (const key of ['tool', 'actor', 'repo', 'branch'] as const)
    yield* at(key, deadPatterns(listed(match[key]), ADVICE[key]));
  yield* at('fetch', deadPatterns(listed(match.fetch), ADVICE.host));
  for (const run of listed(match.run)) yield* at('run', deadInRun(run));
  yield* at('run', deadAliases(listed(match.run).map(runConditionsOf)));
  for (const key of ['read', 'write', 'delete'] as const) yield* at(key, deadInPaths(key, match));

  const held = [...new Set([...around, ...conjuncts(match)])].slice(-MAX_COMPARED);
  const contradiction = !around.includes(match) && contradictionIn(held, budget);
  if (contradiction) return yield { path, message: `This can never match. ${contradiction}` };
  for (const key of ['any', 'all', 'not'] as const) {
    for (const [index, part] of listed(match[key]).entries()) {
      const inner = Array.isArray(match[key]) ? [...path, key, index] : [...path, key];
      yield* deadMatches(part, inner, budget, key === 'not' ? [] : held);
    }
  }
}
