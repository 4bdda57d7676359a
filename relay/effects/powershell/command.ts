// Runs pipelines, and finds out what a command's name stands for: a block, a function, a cmdlet or a native program.

import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import { expandGlob } from '../shell/glob.ts';
import { hasWildcard } from '../shell/pattern.ts';
import { EMPTY, hasMark, literal, NONE, split, type Value } from '../value.ts';
import { localPath } from '../windows/paths.ts';
import { runAs, runNative, type Site, writeFiles } from '../windows/site.ts';
import type { Given } from './binding.ts';
import { findCmdlet, runCmdlet } from './cmdlet.ts';
import { callClosure } from './control.ts';
import { evaluate } from './evaluate.ts';
import { asText, type Item, type Items, type Shell, siteOf } from './item.ts';
import { invokeItem, runScript } from './run.ts';
import { noteWhatPipelineShows } from './shown.ts';
import type { Argument, Command, Node, Stage } from './syntax.ts';

const LONGEST_KEPT_PIPELINE = 10_000;

type Evaluated = Given & { argument: Argument };

function evaluateArgument(argument: Argument, shell: Shell): Evaluated[] {
  const items = argument.value && evaluate(argument.value, shell);
  if (!argument.isSplat || !items) return [{ argument, flag: argument.flag, items }];
  const table = items[0]?.properties;
  if (table) return [...table].map(([name, value]) => ({ argument, flag: `-${name}`, items: value }));
  return items.map((item) =>
    /^-[a-z]+$/i.test(item.text)
      ? { argument, flag: item.text }
      : { argument, items: [item], isUncertain: item.text === UNKNOWN },
  );
}

/** The words that a native program gets. */
function nativeWords({ argument, flag, items = NONE }: Evaluated, { context }: Shell): readonly Value[] {
  if (flag)
    return [items.length > 0 ? { ...asText(items), text: `${flag}:${asText(items, ',').text}` } : literal(flag)];
  if (argument.value?.type === 'list' && argument.value.isOneWord) return [asText(items, ',')];
  return items.flatMap((item) => {
    if (!argument.isBare || !hasWildcard(item.text) || hasMark(item.text) || item.text[0] === '-') return [item];
    const pattern = localPath(item.text, context);
    const allOf = /^(?:[^*?[]*\/)?\*$/.test(pattern) ? pattern.slice(0, -1) || '.' : undefined;
    const matches = expandGlob(pattern, context.scope.cwd, context.analysis);
    return (matches.length > 0 ? matches : [allOf ? pattern : item.text]).map((text) => ({
      text,
      from: item.from,
      ...(allOf && { allOf }),
    }));
  });
}

export function outputLines(output: Value): Items {
  const lines = split(output, '\n');
  return lines.length > 0 ? lines : [{ text: UNKNOWN, from: output.from }];
}

export function runCommand(node: Command, input: Items | undefined, shell: Shell): Items {
  const { process, context } = shell;
  const target: Item = evaluate(node.name, shell)[0] ?? EMPTY;
  const args = node.args.flatMap((argument) => evaluateArgument(argument, shell));
  context.analysis.atOffset(context.source, node.pos);
  const call = { args, input, hasOwnScope: !node.isSourced };
  const site = siteOf(node, shell);
  if (target.closure || target.type === 'code') return invokeItem(target, call, site, shell);
  const name = process.aliases.get(target.text.toLowerCase()) ?? target.text;
  const functions = process.functions.get(name.toLowerCase());
  if (functions) return functions.flatMap((each) => callClosure(each, shell, call));
  const cmdlet = findCmdlet(name, args, input);
  if (cmdlet) return runCmdlet(cmdlet, args, input, site, shell);
  if (/\.ps(?:1|m1)$/i.test(name) && (/[\\/]/.test(name) || node.isSourced || hasFile(name, site)))
    return runScript(name, call, site, shell);
  if (node.isSourced && hasMark(name)) context.analysis.open(site.text, context.scope).step.opaque = 'code';
  const words = args.flatMap((argument) => nativeWords(argument, shell));
  const stdin = input ? asText(input, '\n') : EMPTY;
  const program = { text: name.replace(/\.ps1$/i, ''), from: target.from };
  // A cmdlet without a row keeps the capitals that rules know it by.
  const isCmdlet = /^[A-Z][a-z]+(?:To|From)?-[A-Z]\w+$/.test(name);
  const output = isCmdlet ? runAs(site, [program, ...words], stdin) : runNative(site, program, words, stdin);
  const printedBy = context.analysis.steps.at(-1)?.run;
  return outputLines(output).map((line) => ({ ...line, printedBy }));
}

const hasFile = (name: string, { context: { analysis, scope } }: Site): boolean =>
  analysis.files.resolve(absolute(name, scope.cwd)).kind === 'file';

function runStage(stage: Stage, input: Items | undefined, shell: Shell): Items {
  const { node, redirects } = stage;
  let output = node.type === 'command' ? runCommand(node, input, shell) : evaluate(node, shell);
  for (const { stream, appends, target } of redirects) {
    const paths = evaluate(target, shell).map(({ text, from }) => ({ text: localPath(text, shell.context), from }));
    const takesOutput = stream === '1' || stream === '*';
    writeFiles(siteOf(stage, shell), paths, takesOutput ? asText(output, '\n') : literal(UNKNOWN), appends);
    if (takesOutput) output = NONE;
  }
  return output;
}

export function runPipeline({ stages, pos, end }: Extract<Node, { type: 'pipeline' }>, shell: Shell): Items {
  const { analysis, source } = shell.context;
  analysis.atOffset(source, pos);
  let items: Items | undefined;
  const firstStep = analysis.steps.length;
  for (const stage of stages) {
    const start = analysis.steps.length;
    const isFed = items !== undefined;
    items = runStage(stage, items, shell);
    analysis.spend('words', items.length);
    if (isFed && end - pos <= LONGEST_KEPT_PIPELINE)
      for (const step of analysis.steps.slice(start)) step.pipeline ??= source.slice(pos, end).trim();
  }
  if (stages.length > 1 && end - pos <= LONGEST_KEPT_PIPELINE)
    noteWhatPipelineShows(
      stages.map((stage) => siteOf(stage, shell).text),
      analysis.steps.slice(firstStep),
    );
  return items ?? NONE;
}
