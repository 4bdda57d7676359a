import type { Context } from '../analysis.ts';
import { LIMITS } from '../limits.ts';
import { noteWhatPipeShows } from '../shown-values.ts';
import type { Step } from '../step.ts';
import { EMPTY, join, UNKNOWN_VALUE, type Value } from '../value.ts';
import { runArithmetic } from './arithmetic.ts';
import { runCommand } from './command.ts';
import { decideExpression, not, type Truth } from './conditions.ts';
import { runAndOr, runCase, runIf } from './control.ts';
import { inEachState, setStatus } from './flow.ts';
import { runArithmeticFor, runFor, runWhile } from './loops.ts';
import { negated, settled } from './missing-files.ts';
import { expandRedirects, withRedirects } from './redirects.ts';
import { copyScope, statesOf, withEntry } from './scope.ts';
import {
  isWellFormed,
  type ParsedScript,
  type Pipeline,
  parseScript,
  type Statement,
  type SyntaxNode,
  scriptsWithin,
} from './syntax.ts';
import { syntaxCost } from './syntax-cost.ts';
import { unmask } from './zsh/masks.ts';
import { translateZsh } from './zsh/translate.ts';

function runInSubshell(node: SyntaxNode, context: Context): Value {
  const output = run(node, { ...context, scope: copyScope(context.scope) });
  setStatus(context.scope, undefined);
  return output;
}

/** What several commands print, one after another. */
export function joinOutputs(outputs: readonly Value[], { analysis, captured }: Context): Value {
  if (!captured) return EMPTY;
  for (const { text } of outputs) analysis.spend('expansion', text.length);
  return join(outputs);
}

function runStatements(statements: readonly Statement[], context: Context): Value {
  const outputs = statements.map(({ command, background }) => (background ? runInSubshell : run)(command, context));
  return joinOutputs(outputs, context);
}

function runScript(script: ParsedScript, outer: Context): Value {
  const context = script.source === undefined ? outer : { ...outer, source: script.source };
  const { analysis, source, scope } = context;
  const output = analysis.nested(() => runStatements(script.commands, context));
  if (!isWellFormed(script)) analysis.open(source.slice(script.pos, script.end), scope).step.opaque = 'syntax';
  return output;
}

/** Adds the steps of shell code, and returns what it prints. */
export function runCode(code: string, context: Context): Value {
  context.analysis.spend('characters', code.length);
  const { analysis } = context;
  const { heredocs, operators } = syntaxCost(code);
  const isTooCostly = heredocs > LIMITS.heredocs || operators > LIMITS.operators;
  // A file that is padded past a limit still shows what its start does.
  if (isTooCostly && analysis.origin)
    runScript(parseScript(code.slice(0, LIMITS.heredocs * 2)), { ...context, source: code });
  analysis.spend('heredocs', heredocs);
  analysis.spend('operators', operators);
  const source = context.scope.dialect === 'zsh' ? translateZsh(code) : code;
  if (analysis.origin?.text === code) analysis.origin = { ...analysis.origin, text: source };
  return runScript(parseScript(source), { ...context, source });
}

export function runSubstitution(script: ParsedScript | undefined, context: Context): Value {
  return script ? runScript(script, { ...context, scope: copyScope(context.scope), captured: true }) : UNKNOWN_VALUE;
}

/** For syntax whose value does not matter, such as a test or arithmetic. */
export function runSubstitutionsIn(node: SyntaxNode, context: Context): void {
  for (const script of scriptsWithin(node)) runSubstitution(script, context);
}

/** Steps are compared by all that they hold, so each must stay small. */
const LONGEST_KEPT_PIPELINE = 10_000;

function runPipeline({ commands, prefixes, pos, end }: Pipeline, context: Context): Value {
  if (commands.length === 1 && commands[0]) {
    const output = run(commands[0], context);
    const isNegated = prefixes.filter(({ type }) => type === 'Negation').length % 2 === 1;
    if (isNegated)
      for (const state of statesOf(context.scope))
        Object.assign(state, { succeeded: not(state.succeeded), missing: negated(state.missing) });
    return output;
  }
  const { steps } = context.analysis;
  const written = end - pos > LONGEST_KEPT_PIPELINE ? undefined : unmask(context.source.slice(pos, end));
  const stages: (Step | undefined)[] = [];
  let stdin = context.stdin;
  for (const [index, command] of commands.entries()) {
    const captured = context.captured || index < commands.length - 1;
    const start = steps.length;
    // zsh runs the last command of a pipeline in the shell itself.
    const lasts = context.scope.dialect === 'zsh' && index === commands.length - 1;
    stdin = (lasts ? run : runInSubshell)(command, { ...context, stdin, captured });
    if (index > 0 && written) for (const step of steps.slice(start)) step.pipeline ??= written;
    const own = steps.slice(start).filter((step) => step.run?.program !== 'sudo' || step.text.includes('>'));
    stages.push(command.type === 'Command' && own.length === 1 ? own[0] : undefined);
  }
  noteWhatPipeShows(stages);
  setStatus(context.scope, undefined);
  return stdin;
}

const runCondition = (context: Context, decide: (context: Context) => Truth): Value =>
  inEachState(context, (inner) => {
    inner.scope.missing = settled(inner.scope.missing);
    inner.scope.succeeded = decide(inner);
    return EMPTY;
  });

function runCompound(node: SyntaxNode, context: Context): Value {
  const { analysis, scope, source } = context;
  switch (node.type) {
    case 'Subshell':
    case 'Coproc':
      return runInSubshell(node.body, context);
    case 'BraceGroup':
      return run(node.body, context);
    case 'If':
      return runIf(node, context);
    case 'For':
    case 'Select':
      return runFor(node, context);
    case 'While':
      return runWhile(node, context);
    case 'ArithmeticFor':
      return runArithmeticFor(node, context);
    case 'Case':
      return runCase(node, context);
    case 'TestCommand':
      return runCondition(context, (inner) => decideExpression(node.expression, inner));
    case 'ArithmeticCommand':
      return runCondition(context, (inner) => {
        const number = runArithmetic(node.expression, inner);
        return number === undefined ? undefined : number !== 0;
      });
    case 'Function':
      for (const state of [scope, ...scope.others]) {
        state.functions = withEntry(state.functions, node.name.value, {
          body: node.body,
          source,
          origin: analysis.origin,
          sourceFile: scope.sourceFile,
          isExported: false,
        });
      }
      setStatus(scope, true);
      return EMPTY;
    case 'Redirected': {
      const redirects = expandRedirects(node.redirects, context);
      const builder = analysis.open(source.slice(node.pos, node.end), scope);
      const output = withRedirects(redirects, builder, context, (inner) => run(node.command, inner));
      // A redirect that fails is the command's status.
      setStatus(scope, undefined);
      return output;
    }
    default:
      runSubstitutionsIn(node, context);
      return EMPTY;
  }
}

/** Adds the steps of a command of any kind, and returns what it prints. */
export function run(node: SyntaxNode, context: Context): Value {
  if (context.scope.isStopped) return EMPTY;
  context.analysis.spend('words', 1);
  context.analysis.atOffset(context.source, node.pos);
  context.analysis.spendOnScope(context.scope, 1 + context.scope.others.length);
  switch (node.type) {
    case 'Command':
      return runCommand(node, context);
    case 'Pipeline':
      return runPipeline(node, context);
    case 'AndOr':
      return runAndOr(node, context);
    case 'CompoundList':
      if (node.commands.length === 0) setStatus(context.scope, true);
      return runStatements(node.commands, context);
    default:
      return context.analysis.nested(() => runCompound(node, context));
  }
}
