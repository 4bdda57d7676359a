// Cmdlets that filter, reshape or print what passes through a pipeline.

import { EVERY, FOUND, hasMark, literal, NAME, NONE } from '../../value.ts';
import { findBeneath, type Site } from '../../windows/site.ts';
import type { CmdletRow, Cmdlets, Use } from '../cmdlet.ts';
import { callClosure, forEachItem } from '../control.ts';
import { callMember, readProperty } from '../dotnet.ts';
import {
  assignVariable,
  asText,
  type Closure,
  type Item,
  type Items,
  isTrue,
  readVariable,
  type Shell,
  unknownFrom,
} from '../item.ts';
import { applyOperator } from '../operators.ts';
import { noteShown } from '../shown.ts';
import { fullPath } from './files.ts';

const COMPARISONS = 'EQ NE Like NotLike Match NotMatch In NotIn Contains NotContains GT GE LT LE Is IsNot Not'.split(
  ' ',
);
const NAME_TEST = /^\s*\$(?:_|psitem)\.(name|extension)\s+-(?:eq|like|in)\s+([^$()]*|@?\([^$()]*\)\s*)$/i;

/** No longer all of its folder. */
const oneOfSome = ({ allOf: _, beneath: __, ...item }: Item): Item => ({
  ...item,
  text: item.text.replaceAll(EVERY, FOUND),
});

/** Runs work for each item as `$_`, which afterwards is what it was. */
export function withEach(items: Items, shell: Shell, work: (item: Items) => Items): Items {
  const outer = readVariable('_', shell);
  const output = forEachItem('_', items, shell, () => work(readVariable('_', shell)));
  assignVariable('_', outer, shell);
  return output;
}

/** The wildcards for a `-match` of plain words, such as `'\.(log|tmp)$'`. */
function namesMatched(code: string): string[] | undefined {
  const [, start, before = '', choices = '', end] =
    /^\s*\$(?:_|psitem)\.(?:name|extension)\s+-match\s+['"](\^?)((?:\\?\.|[\w-])*)(?:\(([\w|-]+)\))?(\$?)['"]\s*$/i.exec(
      code,
    ) ?? [];
  if (start === undefined) return undefined;
  const isAnchored = start && !/\.extension/i.test(code);
  return choices
    .split('|')
    .map((choice) => `${isAnchored ? '' : '*'}${before.replaceAll('\\', '')}${choice}${end ? '' : '*'}`);
}

/** The names that a plain test of `Name` or `Extension` lets through. */
function namesTested(code: string): string[] | undefined {
  const names: string[] = [];
  for (const choice of code.slice(0, 1000).split(/\s-or\s/i)) {
    const [, property, list = ''] =
      choice
        .split(/\s-and\s/i)
        .map((part) => NAME_TEST.exec(part))
        .find(Boolean) ?? [];
    const quoted = [...list.matchAll(/'([^']*)'|"([^"]*)"/g)].map((match) => match[1] ?? match[2] ?? '');
    if (!property || quoted.length === 0) return undefined;
    names.push(...quoted.map((name) => (property.toLowerCase() === 'name' ? name : `*${name}`)));
  }
  return names;
}

/** Keeps the items that pass the test, or may. */
export function filterItems(items: Items, code: string, test: (item: Items) => Items, site: Site, shell: Shell): Items {
  const names = namesMatched(code) ?? namesTested(code);
  const kept = withEach(items, shell, (each) => {
    const [item] = each;
    if (!item || isTrue(test(each)) === false) return NONE;
    if (!item.beneath || !names) return [oneOfSome(item)];
    return findBeneath(site, item.beneath.folder, names, item.beneath.tests).map((path) => fullPath(path, site));
  });
  // Files may yet be made that pass it.
  const [first] = items;
  return kept.length === 0 && first?.type === 'file'
    ? [{ ...oneOfSome(first), text: first.text.replace(/[^/]*$/, FOUND) }]
    : kept;
}

export const closureText = ({ block, source }: Closure): string => source.slice(block.pos, block.end);

function where(use: Use): Items {
  const { shell, input = NONE } = use;
  const [first] = use.get('property') ?? NONE;
  const closure = first?.closure;
  if (closure) return filterItems(input, closureText(closure), () => callClosure(closure, shell), use, shell);
  const name = first?.text.toLowerCase() ?? '';
  const operator = COMPARISONS.find((each) => use.has(each.toLowerCase()))?.toLowerCase();
  const value = use.get('value') ?? NONE;
  const code = value.some(({ text }) => hasMark(text))
    ? ''
    : `$_.${name} -${operator} ${value.map(({ text }) => `'${text}'`).join()}`;
  const test = (item: Items): Items => {
    const property = readProperty(item, name, shell);
    return operator
      ? applyOperator(`-${operator}`, property, value)
      : use.rest.length > 0 || value.length > 0
        ? unknownFrom()
        : property;
  };
  return filterItems(input, code, test, use, shell);
}

function forEach(use: Use): Items {
  const { shell } = use;
  const input = use.input ?? use.get('inputobject') ?? unknownFrom();
  const given = [...(use.get('process') ?? use.get('parallel') ?? NONE), ...use.rest];
  const call = (items: Items = NONE): Items =>
    items.flatMap(({ closure }) => (closure ? callClosure(closure, shell) : NONE));
  const [first] = given;
  if (first && !first.closure) {
    const name = first.text.toLowerCase();
    const isMethod = hasMark(name) || /^(?:delete|kill|moveto|copyto|trim|replace|tostring)$/.test(name);
    return isMethod
      ? callMember(
          input,
          name,
          given.slice(1).map((item) => [item]),
          use,
          shell,
        )
      : readProperty(input, name, shell);
  }
  return [...call(use.get('begin')), ...withEach(input, shell, () => call(given)), ...call(use.get('end'))];
}

/** Blocks among the arguments, such as calculated properties, run for each item. */
function runBlocks({ shell, input = NONE, rest, get }: Use): void {
  const given = [...(get('property') ?? NONE), ...rest].flatMap((item) =>
    item.properties ? [...item.properties.values()].flat() : [item],
  );
  for (const { closure } of given) if (closure) withEach(input, shell, () => callClosure(closure, shell));
}

function select(use: Use): Items {
  runBlocks(use);
  const isPart = ['first', 'last', 'skip', 'skiplast', 'index'].some((name) => use.get(name));
  const items = isPart ? (use.input ?? NONE).map(oneOfSome) : (use.input ?? NONE);
  const property = use.get('expandproperty');
  return property ? readProperty(items, asText(property).text.toLowerCase(), use.shell) : items;
}

const reshaping = (output: (input: Items) => Items): CmdletRow => ({
  parameters: '@Property= InputObject=',
  apply(use) {
    runBlocks(use);
    return output(use.input ?? use.get('inputobject') ?? use.get('property') ?? NONE);
  },
});

function setAlias({ get, shell }: Use): undefined {
  shell.process.aliases.set(asText(get('name') ?? NONE).text.toLowerCase(), asText(get('value') ?? NONE).text);
}

function setVariable({ get, input, shell }: Use): undefined {
  const isOuter = get('scope') ? 'script:' : '';
  assignVariable(isOuter + asText(get('name') ?? NONE).text.toLowerCase(), get('value') ?? input ?? NONE, shell);
}

export const pipelineCmdlets = (): Cmdlets => ({
  'Where-Object where ?': { parameters: `@Property|FilterScript= @Value= ${COMPARISONS.join(' ')}`, apply: where },
  'ForEach-Object foreach %': {
    parameters: '@Process|MemberName= Begin= End= Parallel= ThrottleLimit= InputObject= AsJob',
    apply: forEach,
  },
  'Select-Object select': {
    parameters: '@Property= ExpandProperty= First= Last= Skip= SkipLast= Index= Unique ExcludeProperty=',
    apply: select,
  },
  'Sort-Object sort': reshaping((input) => input),
  'Get-Unique gu': reshaping((input) => input),
  'Out-String': reshaping((input) => [asText(input, '\n')]),
  'Out-Null': reshaping(() => NONE),
  'Format-Table ft': reshaping(unknownFrom),
  'Format-List fl': reshaping(unknownFrom),
  'Group-Object group': reshaping(unknownFrom),
  'Measure-Object measure': reshaping(() => [literal(NAME)]),
  'Write-Output echo write': {
    parameters: '@InputObject= NoEnumerate',
    apply({ get, input, rest, builder }) {
      const items = [...(get('inputobject') ?? input ?? NONE), ...rest];
      builder.give(asText(items, '\n').text);
      return items;
    },
  },
  'Write-Host': {
    parameters: '@Object= ForegroundColor= BackgroundColor= NoNewline Separator=',
    apply({ get, input, rest }) {
      noteShown([...(get('object') ?? input ?? NONE), ...rest]);
      return NONE;
    },
  },
  'Get-Date': { parameters: '@Date= Format= UFormat=', apply: () => [{ ...literal(NAME), type: 'datetime' }] },
  'Get-Random': {
    parameters: '@Maximum= Minimum= Count= InputObject=',
    apply: ({ input, get }) => (input ?? get('inputobject'))?.map(oneOfSome) ?? [literal(NAME)],
  },
  'New-Guid': { parameters: '', apply: () => [{ ...literal(NAME), type: 'guid' }] },
  'Set-Variable sv set New-Variable nv': { parameters: '@Name= @Value= Scope= Option= Force', apply: setVariable },
  'Set-Alias sal New-Alias nal': { parameters: '@Name= @Value= Scope= Option= Force', apply: setAlias },
  'Get-Command gcm': {
    parameters: '@Name= CommandType=',
    apply: ({ get }) => (get('name') ?? unknownFrom()).map((item) => ({ ...item, type: 'file' })),
  },
});
