// How a call into a library is looked up and given its arguments.
import { NONE, type Value } from '../../value.ts';
import type { Interpreter } from '../interpreter.ts';
import type { ScriptProcess } from '../script-process.ts';
import {
  type Bag,
  type Foreign,
  forEachChoice,
  foreign,
  isNull,
  optionsOf,
  SOMETHING,
  sourcesOf,
  type Thing,
  textOf,
  type Variables,
} from '../things.ts';

export interface Call {
  name: string;
  /** For a method: its object. */
  self: Thing;
  args: readonly Thing[];
  keywords: Bag | undefined;
  /** The arguments of the call that made its object. */
  made: readonly Thing[];
  machine: Interpreter;
  process: ScriptProcess;
  scope: Variables | undefined;
}

// biome-ignore lint/suspicious/noConfusingVoidType: most effects are methods that return nothing.
export type Outcome = Thing | undefined | void;
/** Without a result, the call gives something unknown, and the functions that it was given are called. */
export type Handler = (call: Call) => Outcome;
/** Keyed by names that are separated by white space. `a.{b,c}` stands for `a.b` and `a.c`. */
export type Handlers = Readonly<Record<string, Handler>>;
export type Values = Readonly<Record<string, (machine: Interpreter) => Thing>>;

export interface Library {
  handlers: ReadonlyMap<string, Handler>;
  values: ReadonlyMap<string, (machine: Interpreter) => Thing>;
  has(name: string): boolean;
  namesIn(module: string): string[];
  /** One spelling for all the ways of reaching the same thing. */
  canonical(name: string): string;
  moduleName(specifier: string): string;
  decorate(machine: Interpreter, value: Thing, decorators: readonly Thing[]): Thing;
}

function expand(name: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^}]*)\}(.*)$/.exec(name) ?? [];
  return choices === undefined ? [name] : choices.split(',').flatMap((choice) => expand(before + choice + after));
}

function byName<Item>(tables: readonly Readonly<Record<string, Item>>[]): Map<string, Item> {
  const rows = tables.flatMap((table) => Object.entries(table));
  return new Map(
    rows.flatMap(([names, item]) =>
      names
        .split(/\s+/)
        .flatMap(expand)
        .map((name) => [name, item]),
    ),
  );
}

export function createLibrary(
  tables: readonly Handlers[],
  values: Values,
  own: Pick<Library, 'canonical' | 'moduleName' | 'decorate'>,
): Library {
  const handlers = byName(tables);
  return {
    ...own,
    handlers,
    values: byName([values]),
    has: (name) => handlers.has(name),
    namesIn: (module) =>
      [...handlers.keys()]
        .filter((name) => name.startsWith(`${module}.`))
        .map((name) => name.slice(module.length + 1).split('.')[0] ?? ''),
  };
}

export function fieldIn(things: readonly (Thing | undefined)[], name: string): Thing | undefined {
  for (const thing of things) {
    const found = thing?.kind === 'object' ? thing.fields.get(name) : undefined;
    if (!isNull(found)) return found;
  }
  return undefined;
}

/** A keyword argument, or a field of an object of options. */
export const option = ({ keywords, args, machine }: Call, name: string): Thing | undefined =>
  fieldIn(machine.isPython ? [keywords] : args, name);

/** An argument by its position, or else by any of its keywords. */
export const argument = (call: Call, position: number, ...names: string[]): Thing | undefined =>
  call.args[position] ?? names.map((name) => fieldIn([call.keywords], name)).find(Boolean);

/** Whether an option may be on. */
export function isOn(call: Call, name: string): boolean {
  const value = option(call, name);
  return value !== undefined && call.machine.truth(value) !== false;
}

export const asValue = (thing: Thing | undefined): Value => ({ text: textOf(thing), from: sourcesOf([thing]) });

/** A library that is given a function is taken to call it, and one that is given a collection may change it. */
function callBack(machine: Interpreter, things: readonly Thing[], given: Foreign, depth: number): void {
  machine.spend(things.length >> 2);
  for (const thing of things.flatMap(optionsOf)) {
    if (thing.kind === 'list' || thing.kind === 'object') thing.isOpen = true;
    if (thing.kind === 'function') machine.paths.perhaps(() => machine.call(thing, [given]));
    else if (depth > 0 && thing.kind === 'list') callBack(machine, thing.items, given, depth - 1);
    else if (depth > 0 && thing.kind === 'object' && !thing.isClass && !thing.missing)
      callBack(machine, [...thing.fields.values()], given, depth - 1);
  }
}

export function callLibrary(
  machine: Interpreter,
  callee: Foreign,
  args: readonly Thing[],
  keywords: Bag | undefined,
  scope: Variables | undefined,
): Thing {
  const { name, self = SOMETHING, made = NONE } = callee;
  const { process, library } = machine;
  // A name such as `*.write_text` is a method that only one kind of object has, and `a.*` is any method of `a`.
  const dot = name.lastIndexOf('.');
  const { handlers } = library;
  const handler = handlers.get(name) ?? handlers.get(`*${name.slice(dot)}`) ?? handlers.get(`${name.slice(0, dot)}.*`);
  const all = keywords ? [...args, keywords] : args;
  const callWith = (chosen: readonly Thing[]): Thing => {
    const result = handler?.({ name, self, args: chosen, keywords, made, machine, process, scope });
    if (result) return result;
    const from = sourcesOf([callee, self, ...all]);
    callBack(machine, all, foreign('arguments', from), 2);
    return {
      ...foreign(name && `${name}()`, from),
      made: made.length > 0 && self !== SOMETHING ? [...all, ...made].slice(0, 8) : all,
    };
  };
  if (self.kind === 'list') machine.spend(self.items.length >> 2);
  const isStored = self.kind === 'list' || self.kind === 'object';
  return handler && !isStored ? forEachChoice(args, callWith) : callWith(args);
}
