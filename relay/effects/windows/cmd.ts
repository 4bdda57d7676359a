// Runs cmd's code: variables, conditions, loops, redirects and batch files.
import { posix } from 'node:path';
import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { absolute, normalise } from '../files.ts';
import { copyScope, setVariable } from '../shell/scope.ts';
import { EMPTY, EVERY, FOUND, hasMark, join, literal, NAME, split, UNKNOWN_VALUE, type Value } from '../value.ts';
import { runBuiltin } from './cmd-commands.ts';
import { type CmdNode, parseCmd, splitCommandLine } from './cmd-syntax.ts';
import { followScript, noteCode, type Runner, runnerAt } from './code.ts';
import { environmentVariable, expandWildcards, localPath } from './paths.ts';
import { findBeneath, look, runAs, runNative, type Site, writeFiles } from './site.ts';

interface Batch {
  context: Context;
  /** `%0` onwards. Undefined outside a batch file. */
  args: readonly string[] | undefined;
  /** The variables of the loops that are running. */
  loops: ReadonlyMap<string, string>;
  nodes: readonly CmdNode[];
  /** The labels that are being called, so that recursion ends. */
  labels: readonly string[];
  /** Under a condition that could not be decided. */
  isDoubtful: boolean;
  /** The file uses `shift`. */
  isShifted: boolean;
  /** The labels that a `goto` may lead to, and whether one has certainly left the present lines. */
  jumps: { targets: Set<string>; hasLeft: boolean };
}

const REDIRECT = /"[^"]*"?|\^.|(?:(?<=^|\s)(\d))?(>>?|<)\s*(&\d|(?:"[^"]*"|[^\s"<>])+)/gs;

/** Applies the letters of `%~dp0` and its kin. */
function modified(value: string, letters: string | undefined, { context }: Batch): string {
  if (letters === undefined) return value;
  const bare = value.replaceAll('"', '');
  if (letters === '' || bare === UNKNOWN) return bare;
  const full = normalise(absolute(localPath(bare, context), context.scope.cwd));
  const { dir, name, ext } = posix.parse(full);
  if (/f/i.test(letters)) return full;
  return (
    [/p/i.test(letters) && `${dir}/`, /n/i.test(letters) && name, /x/i.test(letters) && ext].filter(Boolean).join('') ||
    NAME
  );
}

function expand(text: string, batch: Batch): string {
  const { context, args, loops } = batch;
  const variable = (name: string): string => {
    if (/^(?:random|date|time|errorlevel)(?::|$)/i.test(name)) return NAME;
    return name.toLowerCase() === 'cd'
      ? context.scope.cwd
      : name.includes(':')
        ? UNKNOWN
        : environmentVariable(name, context).text;
  };
  const loop =
    loops.size > 0
      ? `%%?(?:~([fdpnx]*))?([${[...loops.keys()].join('').replace(/\W/g, '\\$&')}])(?!\\w+%(?!%))`
      : '(?!)()()';
  const pattern = new RegExp(`${loop}|%(?:~([fdpnxs]*))?([\\d*])|%([A-Za-z_][^%\\s"]*)%|!([A-Za-z_]\\w*)!`, 'g');
  return text.replace(
    pattern,
    (whole, letters?: string, item?: string, more?: string, index?: string, name?: string, late?: string) => {
      let value = whole;
      if (item) value = modified(loops.get(item) ?? UNKNOWN, letters, batch);
      else if (index && args)
        value = index === '*' ? args.slice(1).join(' ') : modified(args[Number(index)] ?? '', more, batch);
      else if (name ?? late) value = variable(name ?? late ?? '');
      context.analysis.spend('expansion', value.length);
      return value;
    },
  );
}

/** Undefined if it cannot be known. */
function decide(condition: string): boolean | undefined {
  const [, not, left, right] = /^(not\s+)?([^=]*?)\s*==\s*(.*)$/i.exec(condition.slice(0, 1000)) ?? [];
  if (left === undefined || right === undefined || hasMark(condition)) return undefined;
  // Only `/i` makes it ignore case, so words that differ in nothing else are left undecided.
  return left !== right && left.toLowerCase() === right.toLowerCase() ? undefined : (left === right) !== !!not;
}

/** Runs the lines from a label, or from the top, and then once from each label that they may jump to. */
function runFrom(label: string, outer: Batch): Value {
  const { nodes } = outer;
  const jumps = { targets: new Set([label]), hasLeft: false };
  const outputs: Value[] = [];
  for (const target of jumps.targets) {
    if (hasMark(target)) for (const node of nodes) if (node.type === 'label') jumps.targets.add(node.name);
    outer.context.analysis.spend('words', nodes.length);
    const start = target === '' ? 0 : nodes.findIndex((node) => node.type === 'label' && node.name === target);
    jumps.hasLeft = false;
    if (start >= 0) outputs.push(runNodes(nodes.slice(start), { ...outer, jumps, isDoubtful: false }));
  }
  return join(outputs);
}

function runWords(line: string, site: Site, stdin: Value, batch: Batch): Value {
  const { context } = batch;
  const [, word = '', rest = ''] =
    /^(?:call\s+)?((?:echo(?=[.:(])|cd(?=[.\\]))|(?:"[^"]*"|[^\s"])+?(?=\s|$|(?<=^[a-z]+)\/[a-z](?:[\s/]|$)))(.*)$/is.exec(
      line,
    ) ?? [];
  const name = word.replaceAll('"', '');
  if (name === '') return EMPTY;
  if (name.toLowerCase() === 'echo') return literal(`${rest.slice(1)}\n`);
  if (name.toLowerCase() === 'set') {
    const [, option, variable, value = ''] = /^\s*(\/[ap]\s*)?"?([^=\s"]+)=(.*)$/is.exec(rest) ?? [];
    const text = option ? UNKNOWN : /^\s*"/.test(rest) ? value.replace(/"[^"]*$/, '') : value.trimEnd();
    if (!variable) return runAs(site, ['printenv']);
    context.analysis.spendOnScope(context.scope);
    const before = context.scope.exported.get(variable.toUpperCase()) ?? text;
    setVariable(
      context.scope,
      variable.toUpperCase(),
      [literal(batch.isDoubtful && before !== text ? UNKNOWN : text)],
      true,
    );
    return EMPTY;
  }
  const words = splitCommandLine(rest);
  if (name[0] === ':') {
    const label = name.slice(1).toLowerCase();
    if (batch.labels.includes(label)) return UNKNOWN_VALUE;
    return runFrom(label, { ...batch, args: [batch.args?.[0] ?? UNKNOWN, ...words], labels: [...batch.labels, label] });
  }
  if (/^(?:goto(?::.*)?|exit)$/i.test(name)) {
    if (/^goto/i.test(name))
      batch.jumps.targets.add((name.slice(4) || (words[0] ?? '')).replace(':', '').toLowerCase());
    batch.jumps.hasLeft = !batch.isDoubtful;
    return EMPTY;
  }
  const builtin = runBuiltin(name.toLowerCase(), rest, site, stdin);
  if (builtin) return builtin;
  const path = localPath(name, context);
  const script = ['', '.bat', '.cmd']
    .map((end) => path + end)
    .find((each) => /\.(?:bat|cmd)$/i.test(each) && look(site, each).kind === 'file');
  if (script) return runBatchFile(literal(script), words.map(literal), runnerAt(site, script), context);
  return runNative(site, literal(name), words.map(literal), stdin);
}

function withRedirects(
  written: string,
  batch: Batch,
  stdin: Value,
  work: (line: string, site: Site, stdin: Value) => Value,
): Value {
  const site = { text: written, context: batch.context };
  const redirects: { stream: string; operator: string; path: Value }[] = [];
  const line = expand(written, batch).replace(REDIRECT, (whole, stream = '1', operator?: string, target = '') => {
    if (!operator) return whole[0] === '^' ? whole.slice(1).replace('\n', '') : whole;
    if (target[0] !== '&')
      redirects.push({ stream, operator, path: literal(localPath(target.replaceAll('"', ''), batch.context)) });
    return '';
  });
  const source = redirects.find(({ operator }) => operator === '<');
  let output = work(line.trim(), site, source ? runAs(site, ['cat', '--', source.path]) : stdin);
  for (const { stream, operator, path } of redirects) {
    if (operator === '<') continue;
    writeFiles(site, [path], stream === '1' ? output : UNKNOWN_VALUE, operator === '>>');
    if (stream === '1') output = EMPTY;
  }
  return output;
}

function loopItems({ options, set }: Extract<CmdNode, { type: 'for' }>, batch: Batch): readonly Value[] {
  const { context } = batch;
  const site = { text: `for ${options}in (${set})`, context };
  const paths = splitCommandLine(expand(set, batch).replace(/[,;]/g, ' ')).map((text) => localPath(text, context));
  if (/\/l\b/i.test(options)) return [literal(NAME)];
  if (/\/f\b/i.test(options)) {
    const command = /^\s*['`](.*)['`]\s*$/s.exec(set)?.[1];
    if (command) return split(runNodes(parseCmd(command.replace(/\^(.)/g, '$1')), batch), '\n');
    return [set.trim()[0] === '"' && !/usebackq/i.test(options) ? UNKNOWN_VALUE : runAs(site, ['cat', '--', ...paths])];
  }
  if (!/\/r\b/i.test(options)) return paths.flatMap((path) => expandWildcards(literal(path), context, false));
  const [root = '.'] = splitCommandLine(expand(options, batch)).filter((word) => !/^\/[rd]$/i.test(word));
  return findBeneath(
    site,
    localPath(root, context),
    paths.map((path) => (path === '.' ? '*' : path)),
  );
}

function runNode(node: CmdNode, stdin: Value, batch: Batch): Value {
  const { analysis, scope, source } = batch.context;
  analysis.spend('words', 1);
  switch (node.type) {
    case 'simple':
      analysis.atOffset(source, node.pos);
      return withRedirects(node.text, batch, stdin, (line, site, input) => runWords(line, site, input, batch));
    case 'group':
      return withRedirects(node.redirects, batch, stdin, () => runNodes(node.body, batch));
    case 'if': {
      // A jump back may change a variable, or shift the arguments, before this line runs again.
      const isSettled = !/%[a-z_]|!/i.test(node.condition.replace(/%~?\d/g, '')) && !batch.isShifted;
      const holds = isSettled ? decide(expand(node.condition, batch)) : undefined;
      const inner = { ...batch, isDoubtful: batch.isDoubtful || holds === undefined };
      return join([
        holds === false ? EMPTY : runNodes(node.body, inner),
        holds ? EMPTY : runNodes(node.otherwise, inner),
      ]);
    }
    case 'maybe':
      return runNodes(node.body, { ...batch, isDoubtful: true });
    case 'for':
      return join(
        loopItems(node, batch).map(({ text }) => {
          const item = /\/f\b/i.test(node.options) ? text.replaceAll(EVERY, FOUND) : text;
          return runNodes(node.body, { ...batch, isDoubtful: true, loops: new Map(batch.loops).set(node.name, item) });
        }),
      );
    case 'unread':
      analysis.open(node.text, scope).step.opaque = 'syntax';
      return UNKNOWN_VALUE;
    default:
      return EMPTY;
  }
}

function runNodes(nodes: readonly CmdNode[], batch: Batch): Value {
  return batch.context.analysis.nested(() => {
    const outputs: Value[] = [];
    for (const node of nodes) {
      if (batch.jumps.hasLeft) break;
      const stdin = node.type === 'simple' && node.isPiped ? outputs.pop() : undefined;
      outputs.push(runNode(node, stdin ?? batch.context.stdin, batch));
    }
    for (const { text } of outputs) batch.context.analysis.spend('expansion', text.length);
    return join(outputs);
  });
}

export function runCmdCode(code: Value, runner: Runner, outer: Context, args?: readonly string[]): Value {
  if (!noteCode(code, runner)) return UNKNOWN_VALUE;
  outer.analysis.spend('characters', code.text.length);
  // cmd drops the quotes around a whole line.
  const source = code.text.replaceAll('\r\n', '\n').replace(/^"(".*)"$/, '$1');
  const nodes = parseCmd(source);
  const state = {
    isDoubtful: false,
    isShifted: /\bshift\b/i.test(source),
    jumps: { targets: new Set<string>(), hasLeft: false },
  };
  return runFrom('', { context: { ...outer, source }, args, loops: new Map(), nodes, labels: [], ...state });
}

export function runBatchFile(file: Value, args: readonly Value[], runner: Runner, context: Context): Value {
  const words = args.map(({ text }) => (/\s/.test(text) ? `"${text}"` : text));
  const hasOwnState = (code: Value): boolean => /^\s*@?setlocal/im.test(code.text);
  const run = (code: Value, path: string): Value =>
    runCmdCode(code, runner, hasOwnState(code) ? { ...context, scope: copyScope(context.scope) } : context, [
      path,
      ...words,
    ]);
  return followScript(file, runner, context, run) ?? UNKNOWN_VALUE;
}
