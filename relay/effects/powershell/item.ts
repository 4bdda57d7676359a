// What flows through a PowerShell pipeline, as far as it can be known.

import { UNKNOWN } from '../../base/unknown.ts';
import type { Context, Origin } from '../analysis.ts';
import { setVariable, withEntry } from '../shell/scope.ts';
import type { Invocation } from '../step.ts';
import { hasMark, join, literal, NONE, type Value } from '../value.ts';
import { environmentVariable } from '../windows/paths.ts';
import type { Site } from '../windows/site.ts';
import type { Block, Span } from './syntax.ts';

export interface Closure {
  block: Block;
  source: string;
  origin: Origin | undefined;
  /** The script that it is written in. */
  file: string | undefined;
}

export interface Item extends Value {
  /** Its .NET type in lower case without `System.`. Files and folders are `file`, and a type itself is `type`. */
  type?: string;
  /** By lower-case name. */
  properties?: ReadonlyMap<string, Items>;
  closure?: Closure;
  /** The native program whose output it is. */
  printedBy?: Invocation | undefined;
  /** It stands for all that a search finds beneath this folder, so a later filter can narrow the search. */
  beneath?: { folder: string; tests: readonly string[] };
}

/** `$null` is the empty list. */
export type Items = readonly Item[];

/** Where a piece of PowerShell runs. Variables live in the context's scope, so that branches fork them as in bash. */
export interface Shell {
  context: Context;
  file: string | undefined;
  /** Shared by all the code of one PowerShell process. */
  process: {
    /** Every definition that a name may have, since a branch may or may not have redefined it. */
    functions: Map<string, Closure[]>;
    aliases: Map<string, string>;
    running: Block[];
    /** Set by `return`, `exit` and `throw`, until the end of the block that they leave. */
    hasLeft: boolean;
    /** How many times over the present statement is being run, once for each state of the shell. */
    copies: number;
  };
}

export const siteOf = ({ pos, end }: Span, { context }: Shell): Site => ({
  text: context.source.slice(pos, end).trim(),
  context,
});

export const truth = (value: boolean): Items => [{ text: value ? 'True' : 'False', from: NONE, type: 'bool' }];
export const unknownFrom = (...sources: Items[]): Items => [
  { text: UNKNOWN, from: [...new Set(sources.flat().flatMap(({ from }) => from))] },
];
export const asText = (items: Items, separator = ' '): Value => {
  const { text, from } = join(items, separator);
  return { text, from };
};
export const asFile = (value: Value): Item => ({ ...value, type: 'file' });
/** Adding to an array of one makes it longer, where adding to a text joins them. */
export const asArray = (items: Items): Items => items.map((item) => (item.type ? item : { ...item, type: 'element' }));
export const areKnown = (items: Items): boolean => items.every(({ text }) => !hasMark(text));

/** Undefined if it cannot be known. */
export function isTrue(items: Items): boolean | undefined {
  const [first] = items;
  if (!first) return false;
  // Which files are there, or pass a filter, is not certain.
  if (!areKnown(items) || first.type === 'file') return undefined;
  if (items.length > 1) return true;
  return first.type === 'bool'
    ? first.text === 'True'
    : first.type === 'int'
      ? Number(first.text) !== 0
      : first.text !== '';
}

const keyOf = (name: string): string => `$${name.replace(/^(?:script|global):/, '').replace(/^psitem$/, '_')}`;

export function assignVariable(name: string, items: Items, { context: { scope, analysis } }: Shell): void {
  if (name === 'null') return;
  analysis.spendOnScope(scope);
  for (const state of [scope, ...scope.others]) {
    if (name.startsWith('env:')) setVariable(state, name.slice(4), [asText(items)], true);
    else state.variables = withEntry(state.variables, keyOf(name), items);
    // This marks a variable that outlives the function which sets it.
    if (/^(?:script|global):/.test(name)) state.variables = withEntry(state.variables, `^${keyOf(name)}`, NONE);
  }
}

export function readVariable(name: string, { context, file }: Shell): Items {
  const { scope, analysis } = context;
  if (name.startsWith('env:')) return [environmentVariable(name.slice(4), context)];
  const own = scope.variables.get(keyOf(name));
  if (own) {
    analysis.spend('words', own.length);
    for (const { text } of own) analysis.spend('expansion', text.length);
    return own;
  }
  const script = literal(file ?? UNKNOWN);
  switch (name) {
    case 'null':
      return NONE;
    case 'true':
    case 'false':
      return truth(name === 'true');
    case 'home':
      return [literal(analysis.world.home)];
    case 'pwd':
      return [asFile(literal(scope.cwd))];
    case 'pid':
      return [environmentVariable('USERNAME', context)];
    case 'profile':
      return [asFile(literal(`${analysis.world.home}/.config/powershell/Microsoft.PowerShell_profile.ps1`))];
    case 'psscriptroot':
      return [literal(file ? file.slice(0, file.lastIndexOf('/')) : UNKNOWN)];
    case 'pscommandpath':
      return [script];
    case 'myinvocation':
      return [{ ...literal(UNKNOWN), properties: new Map([['mycommand', [asFile(script)]]]) }];
    default:
      return unknownFrom();
  }
}
