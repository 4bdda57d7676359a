// What a script's expressions are worth, as far as that can be known without running it.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Origin } from '../analysis.ts';
import { hasMark, NONE, union } from '../value.ts';
import type { FunctionSyntax } from './syntax.ts';

export interface Text {
  kind: 'text';
  /** It may hold marks for what is unknown. */
  text: string;
  /** A pathlib path, or an entry of a folder. */
  isPath?: boolean | undefined;
  /** Where it came from: the programs that printed it, or `fetch`. */
  from: readonly string[];
}

export interface List {
  kind: 'list';
  items: Thing[];
  /** It may not hold exactly these items, so its length decides nothing. */
  isOpen: boolean;
}

/** A dictionary, object, class or module. */
export interface Bag {
  kind: 'object';
  fields: Map<string, Thing>;
  /** It may have other fields. */
  isOpen: boolean;
  /** Its class, or a class's own parents. */
  parents: readonly Thing[];
  isClass?: boolean;
  /** For a module: finds what it does not define itself. */
  missing?: (name: string) => Thing;
}

export interface Closure {
  kind: 'function';
  syntax: FunctionSyntax;
  scope: Variables;
  self?: Thing;
  /** The class that defines it. */
  owner?: Bag;
}

/** What belongs to a library, or is not known at all. */
export interface Foreign {
  kind: 'foreign';
  /** How it was reached, such as `os.path.join` or `requests.Session().get`. Empty if that says nothing. */
  name: string;
  /** For a method: its object. */
  self?: Thing | undefined;
  /** The arguments of the call that made it. Keyword arguments are a last object. */
  made?: readonly Thing[] | undefined;
  from: readonly string[];
}

export type Single = Text | List | Bag | Closure | Foreign | { kind: 'constant'; value: number | boolean | null };
export type Thing = Single | { kind: 'either'; options: readonly Single[] };

/** A file of code, or the code that the agent typed. */
export interface Unit {
  path: string | undefined;
  source: string;
  origin: Origin | undefined;
}

export interface Variables {
  kind: 'module' | 'function' | 'class' | 'block';
  values: Map<string, Thing>;
  parent: Variables | undefined;
  unit: Unit;
  /** The names that Python's `global` and `nonlocal` hand to an outer scope. */
  outer?: readonly string[];
}

const LONGEST_TEXT = 65_536;
const MOST_OPTIONS = 16;

export const foreign = (name: string, from: readonly string[] = NONE): Foreign => ({ kind: 'foreign', name, from });
export const SOMETHING = foreign('');
export const constant = (value: number | boolean | null): Single => ({ kind: 'constant', value });
export const NULL = constant(null);
export const answer = (value: boolean | undefined): Thing => (value === undefined ? SOMETHING : constant(value));
export const text = (value: string, from: readonly string[] = NONE): Text => ({
  kind: 'text',
  text: value.length > LONGEST_TEXT ? UNKNOWN : value,
  from,
});
export const pathThing = (value: string): Text => ({ ...text(value), isPath: true });
export const list = (items: Thing[], isOpen = false): List => ({ kind: 'list', items, isOpen });
export const bag = (entries: Iterable<readonly [string, Thing]> = NONE, isOpen = false): Bag => ({
  kind: 'object',
  fields: new Map(entries),
  isOpen,
  parents: NONE,
});

export const optionsOf = (thing: Thing): readonly Single[] => (thing.kind === 'either' ? thing.options : [thing]);
export const isNull = (thing: Thing | undefined): boolean =>
  !thing || (thing.kind === 'constant' && thing.value === null);

function isSame(one: Single, other: Single): boolean {
  if (one.kind === 'text' && other.kind === 'text') return one.text === other.text && one.from === other.from;
  if (one.kind === 'constant' && other.kind === 'constant') return one.value === other.value;
  if (one.kind !== 'foreign' || other.kind !== 'foreign') return one === other;
  return one.name === other.name && one.self === other.self && one.made === other.made && one.from === other.from;
}

/** One of these, depending on something that is not known. */
export function either(things: readonly Thing[]): Thing {
  if (things.length === 1) return things[0] ?? SOMETHING;
  const options: Single[] = [];
  for (const option of things.flatMap(optionsOf)) {
    if (options.some((other) => isSame(option, other))) continue;
    if (options.length === MOST_OPTIONS) return { kind: 'either', options: options.with(-1, SOMETHING) };
    options.push(option);
  }
  return options.length > 1 ? { kind: 'either', options } : (options[0] ?? SOMETHING);
}

/** The ways of choosing an option for each thing. Past a limit, each option is still chosen once. */
export function combinations(things: readonly Thing[]): Single[][] {
  if (!things.some(({ kind }) => kind === 'either')) return [things as Single[]];
  const choices = things.map(optionsOf);
  if (choices.reduce((count, { length }) => count * length, 1) > MOST_OPTIONS)
    return Array.from({ length: MOST_OPTIONS }, (_, at) =>
      choices.map((options) => options[at % options.length] ?? SOMETHING),
    );
  return choices.reduce<Single[][]>(
    (rows, options) => rows.flatMap((row) => options.map((one) => [...row, one])),
    [[]],
  );
}

export const forEachChoice = (things: readonly Thing[], work: (chosen: Single[]) => Thing): Thing =>
  either(combinations(things).map(work));

export function textOf(thing: Thing | undefined): string {
  if (thing?.kind === 'text') return thing.text;
  if (thing?.kind === 'constant' && typeof thing.value === 'number') return `${thing.value}`;
  // A finished process stands for its output, and a URL for its address.
  const own = thing?.kind === 'object' ? (thing.fields.get('stdout') ?? thing.fields.get('href')) : undefined;
  return own?.kind === 'text' ? own.text : UNKNOWN;
}

export const knownText = (thing: Thing | undefined): string | undefined => {
  const value = textOf(thing);
  return hasMark(value) ? undefined : value;
};

export const numberOf = (thing: Thing | undefined): number | undefined =>
  thing?.kind === 'constant' && typeof thing.value === 'number' ? thing.value : undefined;

export function sourcesOf(things: readonly (Thing | undefined)[], depth = 2): readonly string[] {
  let from: readonly string[] = NONE;
  for (const thing of things) {
    if (thing?.kind === 'text' || thing?.kind === 'foreign') from = union(from, thing.from);
    else if (thing?.kind === 'either') from = union(from, sourcesOf(thing.options, depth));
    else if (depth > 0 && thing?.kind === 'list') from = union(from, sourcesOf(thing.items.slice(0, 32), depth - 1));
    else if (depth > 0 && thing?.kind === 'object')
      from = union(from, sourcesOf([...thing.fields.values().take(32)], depth - 1));
  }
  return from;
}

export const unknownFrom = (things: readonly (Thing | undefined)[]): Foreign => {
  const from = sourcesOf(things);
  return from.length === 0 ? SOMETHING : foreign('', from);
};

/** What a loop goes through. One unknown item stands for all of something that is not known. */
export function itemsOf(thing: Thing | undefined): Thing[] {
  if (thing?.kind === 'either') return thing.options.flatMap((option) => (isNull(option) ? [] : itemsOf(option)));
  if (thing?.kind === 'list') return thing.items;
  if (thing?.kind !== 'object' || thing.parents.length > 0) return [unknownFrom([thing])];
  return [...[...thing.fields.keys()].map((key) => text(key)), ...(thing.isOpen ? [SOMETHING] : [])];
}

export const isExact = (thing: Thing | undefined): boolean =>
  (thing?.kind === 'list' || (thing?.kind === 'object' && thing.parents.length === 0)) && !thing.isOpen;
