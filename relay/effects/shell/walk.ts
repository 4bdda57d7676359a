import type { Context } from '../analysis.ts';
import { EMPTY, join, UNKNOWN_VALUE, type Value } from '../value.ts';
import { runCommand } from './command.ts';
import { runAndOr, runBranches, runFor, runIf, runWhile } from './control.ts';
import { expandRedirects, withRedirects } from './redirects.ts';
import { copyScope, withEntry } from './scope.ts';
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

export const inSubshell = (context: Context): Context => ({ ...context, scope: copyScope(context.scope) });

/** What several commands print, one after another. */
export function joinOutputs(outputs: readonly Value[], { analysis, captured }: Context): Value {
  if (!captured) return EMPTY;
  for (const { text } of outputs) analysis.spend('expansion', text.length);
  return join(outputs);
}

function runStatements(statements: readonly Statement[], context: Context): Value {
  const outputs = statements.map(({ command, background }) => run(command, background ? inSubshell(context) : context));
  return joinOutputs(outputs, context);
}

function runScript(script: ParsedScript, outer: Context): Value {
  const context = script.source === undefined ? outer : { ...outer, source: script.source };
  const { analysis, source, scope } = context;
  const isWhole = isWellFormed(script);
  const output = analysis.nested(() => runStatements(script.commands, context));
  if (!isWhole) analysis.open(source.slice(script.pos, script.end), scope).step.opaque = 'syntax';
  return output;
}

/** Adds the steps of shell code, and returns what it prints. */
export function runCode(code: string, context: Context): Value {
  context.analysis.spend('characters', code.length);
  const { heredocs, operators } = syntaxCost(code);
  context.analysis.spend('heredocs', heredocs);
  context.analysis.spend('operators', operators);
  return runScript(parseScript(code), { ...context, source: code });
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

function runPipeline({ commands, pos, end }: Pipeline, context: Context): Value {
  if (commands.length === 1 && commands[0]) return run(commands[0], context);
  const { steps } = context.analysis;
  const written = end - pos > LONGEST_KEPT_PIPELINE ? undefined : context.source.slice(pos, end);
  let stdin = context.stdin;
  for (const [index, command] of commands.entries()) {
    const captured = context.captured || index < commands.length - 1;
    const start = steps.length;
    stdin = run(command, { ...context, scope: copyScope(context.scope), stdin, captured });
    if (index > 0 && written) for (const step of steps.slice(start)) step.pipeline ??= written;
  }
  return stdin;
}

function runCompound(node: SyntaxNode, context: Context): Value {
  const { analysis, scope, source } = context;
  switch (node.type) {
    case 'Subshell':
    case 'Coproc':
      return run(node.body, inSubshell(context));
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
      for (const part of [node.initialize, node.test, node.update]) if (part) runSubstitutionsIn(part, context);
      return run(node.body, context);
    case 'Case': {
      for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) runSubstitutionsIn(word, context);
      const isExhaustive = node.items.some((item) => item.pattern.some((word) => word.text === '*'));
      const bodies = node.items.map((item) => item.body);
      return runBranches(bodies, isExhaustive, context);
    }
    case 'Function':
      for (const state of [scope, ...scope.others]) {
        state.functions = withEntry(state.functions, node.name.value, {
          body: node.body,
          source,
          origin: analysis.origin,
          isExported: false,
        });
      }
      return EMPTY;
    case 'Redirected': {
      const redirects = expandRedirects(node.redirects, context);
      const builder = analysis.open(source.slice(node.pos, node.end), scope);
      return withRedirects(redirects, builder, context, (inner) => run(node.command, inner));
    }
    default:
      runSubstitutionsIn(node, context);
      return EMPTY;
  }
}

/** Adds the steps of a command of any kind, and returns what it prints. */
export function run(node: SyntaxNode, context: Context): Value {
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
      return runStatements(node.commands, context);
    default:
      return context.analysis.nested(() => runCompound(node, context));
  }
}
