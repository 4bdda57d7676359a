import { listed, type RunConditions } from '../../schema/match.ts';
import { lazy } from '../base/lazy.ts';
import { hasSubcommand, type Invocation } from '../effects/step.ts';
import { unapprovedRuns } from './allow-lists.ts';
import { createNameMatcher, type NameMatcher, splitNameGlobs } from './name-matcher.ts';

type RunTest = (run: Invocation, ignoreCase: boolean) => boolean;
type Names = string | readonly string[];

const MAX_KNOWN = 100;

const wordsOf = (text: string): string[] => text.trim().split(/\s+/);

/** `git stash drop` is short for that program and that subcommand. */
export function runConditionsOf(run: string | RunConditions): RunConditions {
  if (typeof run !== 'string') return run;
  const [program, ...words] = wordsOf(run);
  return words.length > 0 ? { program, subcommand: words.join(' ') } : { program };
}

const nameMatcher = (names: Names): NameMatcher => createNameMatcher(listed(names));

/** Where the file system ignores case, `GIT` runs git. */
function programMatcher(names: Names): (program: string, ignoreCase: boolean) => boolean {
  const exact = nameMatcher(names);
  let folded: NameMatcher | undefined;
  return (program, ignoreCase) => {
    if (!ignoreCase) return exact(program);
    folded ??= createNameMatcher(listed(names), { ignoreCase });
    return folded(program);
  };
}

/** Whether any operand after the subcommand's words matches. */
function hasOperandAfter(run: Invocation, words: readonly NameMatcher[], matches: NameMatcher): boolean {
  let passed = 0;
  return run.operands.some((operand) => {
    if (passed === words.length) return matches(operand);
    if (words[passed]?.(operand)) passed++;
    return false;
  });
}

/** Operands are counted from the rule's own subcommand, so that a new row in the table changes no rule's meaning. */
function wordsTest(subcommands: Names | undefined, operands: Names | undefined): RunTest {
  const { included, excluded } = splitNameGlobs(listed(subcommands));
  const parse = (phrases: string[]): NameMatcher[][] => phrases.map((phrase) => wordsOf(phrase).map(nameMatcher));
  const sought = subcommands ? parse(included) : [[]];
  const skipped = parse(excluded);
  const isOperand = operands && nameMatcher(operands);
  return (run) =>
    sought.some((words) => hasSubcommand(run, words) && (!isOperand || hasOperandAfter(run, words, isOperand))) &&
    !skipped.some((words) => hasSubcommand(run, words));
}

/** Tests the values of an option or a variable, which are undefined when it was not given. */
function settingTest(setting: boolean | Names): (values: readonly string[] | undefined) => boolean {
  if (typeof setting === 'boolean') return (values) => (values !== undefined) === setting;
  const matches = nameMatcher(setting);
  return (values) => values?.some(matches) ?? false;
}

function optionsTests(options: NonNullable<RunConditions['options']>): RunTest[] {
  if (typeof options === 'string' || Array.isArray(options)) {
    const names = listed(options);
    return [(run) => names.some((name) => run.options.has(name))];
  }
  return Object.entries(options).map(([name, setting]) => {
    const holds = settingTest(setting);
    const seeksValue = typeof setting !== 'boolean';
    return (run) => holds(run.options.get(name) ?? (seeksValue ? run.switchedOff?.get(name) : undefined));
  });
}

function envTest([name, setting]: [string, boolean | Names]): RunTest {
  const isNamed = nameMatcher(name);
  const holds = settingTest(setting);
  return (run) => {
    const values: string[] = [];
    for (const [variable, value] of run.env) if (isNamed(variable)) values.push(value);
    return holds(values.length > 0 ? values : undefined);
  };
}

function sourcesTest(names: Names, field: 'stdinFrom' | 'codeFrom'): RunTest {
  const matches = programMatcher(names);
  return (run, ignoreCase) => run[field].some((program) => matches(program, ignoreCase));
}

/** All the conditions but `program`. */
function argumentsTest(conditions: RunConditions): RunTest {
  const { subcommand, options, operands, env, stdin_from, code_from, shown, except } = conditions;
  const tests: RunTest[] = [];
  if (shown !== undefined) tests.push((run) => (run.isShown ?? false) === shown);
  if (options) tests.push(...optionsTests(options));
  if (env) tests.push(...Object.entries(env).map(envTest));
  if (subcommand || operands) tests.push(wordsTest(subcommand, operands));
  if (stdin_from) tests.push(sourcesTest(stdin_from, 'stdinFrom'));
  if (code_from) tests.push(sourcesTest(code_from, 'codeFrom'));
  if (except) tests.push(unapprovedRuns(createRunMatcher(listed(except))));
  return (run, ignoreCase) => tests.every((test) => test(run, ignoreCase));
}

/** Whether any of the alternatives holds. Lists are long, so the alternatives for each program are cached. */
export function createRunMatcher(written: readonly (string | RunConditions)[]): RunTest {
  const alternatives = written.map(runConditionsOf).map((conditions) => ({
    isFor: conditions.program ? programMatcher(conditions.program) : () => true,
    test: lazy(() => argumentsTest(conditions)),
  }));
  const known = [new Map<string, RunTest[]>(), new Map<string, RunTest[]>()] as const;
  return (run, ignoreCase) => {
    const byProgram = known[ignoreCase ? 1 : 0];
    let tests = byProgram.get(run.program);
    if (!tests) {
      tests = alternatives.filter(({ isFor }) => isFor(run.program, ignoreCase)).map(({ test }) => test());
      // The copy keeps a slice from holding on to the whole command.
      if (byProgram.size < MAX_KNOWN && run.program.length < 64) byProgram.set(structuredClone(run.program), tests);
    }
    return tests.some((test) => test(run, ignoreCase));
  };
}
