import { UNKNOWN } from '../base/unknown.ts';
import type { Context } from './analysis.ts';
import { Arguments, type Assigned, assignRoles } from './arguments.ts';
import { applyFacts } from './facts/index.ts';
import { dropUnmountedPaths } from './new-containers.ts';
import { outputOf } from './output.ts';
import { applyRoles } from './roles.ts';
import { runFromPath, runGivenCode, runProgramFile } from './run-code.ts';
import { asCodeOfGiver } from './script-files.ts';
import { addSentFiles } from './sent-files.ts';
import { builtins } from './shell/builtins.ts';
import { childScope, withEntry } from './shell/scope.ts';
import { markShown } from './shown-output.ts';
import { noteWhatIsShown } from './shown-values.ts';
import { specials } from './special/index.ts';
import type { Invocation } from './step.ts';
import type { StepBuilder } from './step-builder.ts';
import { specOf, type UsageSpec } from './table.ts';
import { runTasks } from './tasks/index.ts';
import { baseName, EMPTY, NONE, plainUnknowns, union, type Value } from './value.ts';
import { runWindowsScript } from './windows/launchers.ts';
import type { World } from './world.ts';

/** A program at work, as the code that describes its effects sees it. */
export interface Running {
  program: string;
  args: readonly Value[];
  parsed: Arguments;
  /** After the subcommand. */
  operands: readonly Value[];
  usage: UsageSpec;
  /** Option values and operands, each with its role. */
  assigned: readonly Assigned[];
  has(option: string): boolean;
  values(option: string): readonly string[];
  run: Invocation;
  builder: StepBuilder;
  context: Context;
}

/** Wrappers that run their command in the shell itself, where `cd` and `export` last. */
const inSameShell = new Set(['command', 'builtin', 'time']);
const assignment = /^([A-Za-z_]\w*)=(.*)$/s;

/** `/bin/rm`, `rm.exe` and `rimraf@5` are named without their trimmings. */
export function programName(word: string, world: World): string {
  const name = /^[a-z\d_-]+$/.test(word) ? word : plainUnknowns(baseName(word).replace(/(?<=.)(?:\.exe$|@.*)/s, ''));
  return world.caseInsensitive ? name.toLowerCase() : name;
}

const quote = ({ text }: Value): string =>
  /[\s'"\\$;&|<>()]|^$/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : text;

/** Where the programs that this one starts run. */
export function childContext({ context, builder, run, parsed }: Running, stdin = context.stdin): Context {
  const scope = childScope(context.scope, builder.cwd, run.env);
  context.analysis.spend('words', run.env.size);
  if (parsed.spec.row.runsElsewhere) {
    const [folder = ''] = run.options.get('--workdir') ?? [];
    Object.assign(scope, { elsewhere: true, cwd: folder.startsWith('/') ? folder : UNKNOWN });
  }
  return { ...context, scope, stdin };
}

/** Adds the step of a command that another program runs. Leading `NAME=value` words are its variables. */
export function runChild(words: readonly Value[], context: Context): Value {
  const { analysis, scope } = context;
  let start = 0;
  for (const { text } of words) {
    const [, name, value = ''] = assignment.exec(text) ?? [];
    if (name) scope.exported = withEntry(scope.exported, name, plainUnknowns(value));
    else if (text !== '-' && text !== '--') break;
    start++;
  }
  if (start === words.length) return EMPTY;
  analysis.spend('words', words.length);
  const text = words.map(quote).join(' ');
  analysis.spend('expansion', text.length);
  return analysis.nested(() => invoke(words.slice(start), analysis.open(text, scope), context));
}

function describe(program: string, args: readonly Value[], builder: StepBuilder, context: Context): Running {
  const spec = specOf(program);
  const prepare = spec.row.special && specials[spec.row.special].prepare;
  const parsed = new Arguments(prepare ? prepare(args) : args, spec);
  const { operands, options, subcommand } = parsed;
  const usage = parsed.spec.when.find((other) => parsed.hasAny(other.has)) ?? parsed.spec.usage;
  const hasCode = parsed.assigned.some(({ role }) => role === 'code' || role === 'script');
  const byPosition = usage.roles.length > 0 ? assignRoles(operands, usage, hasCode) : NONE;
  const run: Invocation = {
    program,
    args: args.map(({ text }) => plainUnknowns(text)),
    operands: subcommand.concat(operands.map(({ text }) => plainUnknowns(text))),
    subcommandLength: subcommand.length,
    doubtful: parsed.doubtful,
    options,
    switchedOff: parsed.switchedOff,
    asksForHelp: parsed.asksForHelp,
    env: context.scope.exported,
    stdinFrom: context.stdin.from,
    codeFrom: NONE,
  };
  return {
    program,
    args,
    parsed,
    operands,
    usage,
    assigned: parsed.assigned.length > 0 ? parsed.assigned.concat(byPosition) : byPosition,
    has: (option) => options.has(option),
    values: (option) => options.get(option) ?? NONE,
    run,
    builder,
    context,
  };
}

export const withRole = ({ assigned }: Running, role: Assigned['role']): Value[] =>
  assigned.filter((item) => item.role === role).map((item) => item.value);

/** Returns what it prints, if that comes from something that it runs. */
function perform(running: Running): Value | undefined {
  const { program, parsed, builder, context } = running;
  for (const { role, value } of running.assigned) if (role === 'cwd') builder.enter(value.text);
  if (parsed.asksForHelp || parsed.hasAny(parsed.spec.dryRun)) return undefined;
  const printed = builtins.get(program)?.(running);
  if (printed) return printed;
  applyRoles(running);
  applyFacts(running);
  const { special } = parsed.spec.row;
  const output = (special && specials[special].apply(running)) ?? runTasks(running);
  if (output) return output;
  const command = parsed.command ?? withRole(running, 'command');
  // `uv run -` takes its code from stdin.
  const isStdin = command[0]?.text === '-' && running.usage.language !== undefined;
  if (command.length > 0 && !isStdin)
    return runChild(command, inSameShell.has(program) ? context : childContext(running));
  return runGivenCode(running);
}

/** Fills in the step of one program, adds those of whatever it runs, and returns what it prints. */
export const invoke = (words: readonly Value[], builder: StepBuilder, context: Context): Value =>
  asCodeOfGiver(words[0] ?? EMPTY, context, () => {
    builder.step.via = context.analysis.via;
    return runProgram(words, builder, context);
  });

function runProgram(words: readonly Value[], builder: StepBuilder, context: Context): Value {
  const [name = EMPTY, ...args] = words;
  const { stdin, analysis } = context;
  const running = describe(programName(name.text, analysis.world), args, builder, context);
  builder.step.run = running.run;
  if (name.text.includes('/')) running.run.isNamedByPath = true;
  if (stdin.text) builder.give(stdin.text);
  if (running.program === UNKNOWN) running.run.codeFrom = name.from;
  const delegated =
    (name.text.includes('/')
      ? (runWindowsScript(name, running) ?? runProgramFile(name, running))
      : runFromPath(name, running)) ?? perform(running);
  noteWhatIsShown(builder.step);
  if (running.parsed.spec.row.runsElsewhere) dropUnmountedPaths(running);
  const own = delegated ?? outputOf(running);
  addSentFiles(running);
  if (!context.captured) {
    markShown(running);
    return EMPTY;
  }
  const from = union(union(stdin.from, own.from), [running.program]);
  analysis.spend('words', from.length);
  return { text: own.text, from, ...(own.draft && { draft: own.draft }) };
}
