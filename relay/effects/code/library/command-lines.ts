// The libraries that read a script's arguments, so that `tool.py check` is not judged by what `tool.py reset` does.
import { hasMark, NONE } from '../../value.ts';
import type { Interpreter } from '../interpreter.ts';
import {
  type Bag,
  bag,
  type Closure,
  constant,
  either,
  foreign,
  itemsOf,
  knownText,
  list,
  NULL,
  numberOf,
  pathThing,
  SOMETHING,
  type Thing,
  text,
  textOf,
} from '../things.ts';
import { type Call, fieldIn, type Handlers } from './call.ts';

interface Declared {
  /** Empty for an operand. */
  flags: readonly string[];
  name: string;
  /** What a flag that takes no value stands for. */
  whenGiven: Thing | undefined;
  fallback: Thing;
  takesMany: boolean;
  convert: (word: string) => Thing;
}

interface Parser {
  declared: Declared[];
  defaults: Map<string, Thing>;
  commands: Map<string, Parser>;
  commandField?: string | undefined;
}

const newParser = (): Parser => ({ declared: [], defaults: new Map(), commands: new Map() });
const parsers = new WeakMap<Thing, Parser>();

function parserThing(parser: Parser): Thing {
  const thing = foreign('parser');
  parsers.set(thing, parser);
  return thing;
}

/** Undefined if any of them is not known well enough to tell an option from an operand. */
function wordsGiven(machine: Interpreter, given?: Thing): string[] | undefined {
  const words =
    given?.kind === 'list'
      ? given.items.map(textOf)
      : machine.process.context.scope.positional?.map((word) => word.text);
  return words?.some((word) => hasMark(word.charAt(0))) ? undefined : words;
}

/** From the arguments of argparse's `add_argument`, or of Click's `option` and `argument`. */
function declare(machine: Interpreter, args: readonly Thing[], keywords: Thing | undefined): Declared {
  const setting = (name: string): Thing | undefined => fieldIn([keywords], name);
  const names = args.flatMap((name) => knownText(name)?.split('/')[0] ?? []);
  const flags = names.filter((name) => name[0] === '-');
  const spelt =
    knownText(setting('dest')) ??
    names.find((name) => name[0] !== '-') ??
    flags.find((flag) => flag[1] === '-') ??
    flags[0] ??
    '';
  const action = setting('is_flag') ? 'store_true' : setting('action') ? textOf(setting('action')) : 'store';
  const isSwitch = action === 'store_true' || action === 'store_false';
  const type = setting('type');
  return {
    flags,
    name: spelt.replace(/^-+/, '').replaceAll('-', '_'),
    whenGiven: isSwitch
      ? constant(action === 'store_true')
      : /^(?:store|append|extend)$/.test(action)
        ? undefined
        : SOMETHING,
    fallback: setting('default') ?? (isSwitch ? constant(action === 'store_false') : NULL),
    takesMany:
      /^[*+]$/.test(textOf(setting('nargs'))) || numberOf(setting('nargs')) !== undefined || action === 'append',
    convert: (word) =>
      type && !(type.kind === 'foreign' && type.name.startsWith('click.'))
        ? machine.call(type, [text(word)])
        : text(word),
  };
}

function parse(parser: Parser, words: string[] | undefined, fields = new Map<string, Thing>()): Map<string, Thing> {
  const { declared, defaults, commands, commandField } = parser;
  const put = (name: string, value: Thing): unknown =>
    fields.set(name, words ? value : either([value, fields.get(name) ?? SOMETHING]));
  for (const { name, fallback, convert } of declared)
    put(name, fallback.kind === 'text' && !fallback.isPath ? convert(fallback.text) : fallback);
  for (const [name, value] of defaults) put(name, value);
  if (commandField) put(commandField, NULL);
  if (!words) for (const command of commands.values()) parse(command, undefined, fields);
  const operands = declared.filter(({ flags }) => flags.length === 0);
  for (let word = words?.shift(); words && word !== undefined; word = words.shift()) {
    const command = operands.length === 0 ? commands.get(word) : undefined;
    if (command) {
      if (commandField) fields.set(commandField, text(word));
      return parse(command, words, fields);
    }
    const [flag = '', attached] = word[0] === '-' ? word.split(/=(.*)/s) : NONE;
    const abbreviated = (): Declared | undefined =>
      declared.find(({ flags }) => flag.length > 2 && flags.some((one) => one.startsWith(flag)));
    const found = flag ? (declared.find(({ flags }) => flags.includes(flag)) ?? abbreviated()) : operands.shift();
    // Joined short options are not followed, so any of them may be set.
    if (!found && flag)
      for (const { name, flags } of declared)
        if (flags.some((one) => one.length === 2 && flag.includes(one.charAt(1)))) fields.set(name, SOMETHING);
    if (!found) continue;
    const values = found.whenGiven ? [] : [(flag ? (attached ?? words.shift()) : word) ?? ''];
    while (found.takesMany && words[0] && words[0][0] !== '-') values.push(words.shift() ?? '');
    const converted = values.map(found.convert);
    fields.set(found.name, found.whenGiven ?? (found.takesMany ? list(converted) : (converted[0] ?? NULL)));
  }
  return fields;
}

const namespace = (fields: Map<string, Thing>): Bag => ({ ...bag(fields, true), missing: () => SOMETHING });
const parserOf = ({ self }: Call): Parser => parsers.get(self) ?? newParser();

export const argparse: Handlers = {
  'argparse.ArgumentParser': ({ keywords }) => {
    const parents = itemsOf(fieldIn([keywords], 'parents'));
    return parserThing({ ...newParser(), declared: parents.flatMap((parent) => parsers.get(parent)?.declared ?? []) });
  },
  'parser.{add_argument_group,add_mutually_exclusive_group}': ({ self }) => self,
  'parser.add_argument': (call) =>
    constant(parserOf(call).declared.push(declare(call.machine, call.args, call.keywords))),
  'parser.add_subparsers': (call) => {
    parserOf(call).commandField = knownText(fieldIn([call.keywords], 'dest'));
    return call.self;
  },
  'parser.add_parser': (call) => {
    const parents = itemsOf(fieldIn([call.keywords], 'parents'));
    const command = { ...newParser(), declared: parents.flatMap((parent) => parsers.get(parent)?.declared ?? []) };
    for (const name of [call.args[0], ...itemsOf(fieldIn([call.keywords], 'aliases'))])
      parserOf(call).commands.set(textOf(name), command);
    return parserThing(command);
  },
  'parser.set_defaults': (call) => {
    for (const [name, value] of call.keywords?.fields ?? NONE) parserOf(call).defaults.set(name, value);
    return NULL;
  },
  'parser.{parse_args,parse_known_args}': (call) => {
    const words = wordsGiven(call.machine, call.args[0]);
    if (words?.includes('--help') && call.name === 'parser.parse_args') call.machine.paths.departure = 'exit';
    const parsed = namespace(parse(parserOf(call), words));
    return call.name === 'parser.parse_args' ? parsed : list([parsed, SOMETHING]);
  },
};

/** Typer declares its options as a function's parameters. */
function fromSignature({ syntax }: Closure): Declared[] {
  return syntax.parameters.flatMap(({ target }) => {
    const plain = target.is === 'default' ? target.target : target;
    if (plain.is !== 'name') return [];
    const fallback = target.is === 'default' ? target.value : undefined;
    const isSwitch = fallback?.is === 'value' && typeof fallback.value === 'boolean';
    const flags = fallback ? [`--${plain.name.replaceAll('_', '-')}`] : [];
    return {
      flags,
      name: plain.name,
      whenGiven: isSwitch ? constant(true) : undefined,
      fallback: NULL,
      takesMany: false,
      convert: pathThing,
    };
  });
}

const commandCounts = new WeakMap<Interpreter, number>();

/** A decorator of a library leaves a function as it is. One of Click or Typer makes it a command that the arguments may choose. */
export function decorate(machine: Interpreter, value: Thing, decorators: readonly Thing[]): Thing {
  const result = decorators.reduceRight(
    (inner, one) => (one.kind === 'function' ? machine.call(one, [inner]) : inner),
    value,
  );
  const named = (pattern: RegExp) =>
    decorators.flatMap((one) => (one.kind === 'foreign' && pattern.test(one.name) ? one : []));
  if (named(/^atexit\.register/).length > 0) machine.atEnd.push(() => machine.call(result, NONE));
  const [command] = named(/^(?:click|typer)\..*(?:command|group|callback)(?:\(\))?$/);
  if (!command || value.kind !== 'function') return result;
  const isTyper = command.name.startsWith('typer');
  const isTop = /^click\.(?:command|group)(?:\(\))?$|callback/.test(command.name);
  if (!isTop) commandCounts.set(machine, (commandCounts.get(machine) ?? 0) + 1);
  const declared = named(/^click\.(?:option|argument)\(\)$/).map(({ made = NONE }) =>
    declare(machine, made, made.at(-1)),
  );
  const name =
    knownText(command.made?.[0]) ??
    knownText(fieldIn(command.made ?? NONE, 'name')) ??
    value.syntax.name.replaceAll('_', '-');
  machine.atEnd.push(() => {
    const words = wordsGiven(machine);
    const at = isTop || (isTyper && commandCounts.get(machine) === 1) ? 0 : (words?.indexOf(name) ?? 0) + 1 || -1;
    if (at < 0 || words?.includes('--help') || !machine.globals.has('command line')) return;
    const parser = { ...newParser(), declared: isTyper ? fromSignature(value) : declared };
    machine.call(result, NONE, bag(parse(parser, words?.slice(at)), true));
  });
  return foreign('click.Group');
}

export const clickAndTyper: Handlers = {
  'click.Group click.Group.main typer.Typer()': ({ machine }) => {
    machine.globals.set('command line', NULL);
    return NULL;
  },
  'typer.{Option,Argument}': ({ args }) => args[0] ?? SOMETHING,
  'typer.run': ({ args: [main], machine }) =>
    main?.kind === 'function'
      ? machine.call(main, NONE, bag(parse({ ...newParser(), declared: fromSignature(main) }, wordsGiven(machine))))
      : undefined,
};

const isChosen = (machine: Interpreter, usage: Thing | undefined): boolean => {
  const name = knownText(usage)?.split(' ')[0];
  return !name || name === '$0' || name === '*' || (wordsGiven(machine)?.includes(name) ?? true);
};

export const nodeArguments: Handlers = {
  'util.parseArgs': ({ args, machine }) => {
    const options = fieldIn(args, 'options');
    if (options?.kind !== 'object') return undefined;
    const declared = [...options.fields].map(
      ([name, settings]): Declared => ({
        flags: [`--${name}`, `-${textOf(fieldIn([settings], 'short'))}`],
        name,
        whenGiven: textOf(fieldIn([settings], 'type')) === 'boolean' ? constant(true) : undefined,
        fallback: fieldIn([settings], 'default') ?? NULL,
        takesMany: false,
        convert: text,
      }),
    );
    const operands = Array.from(
      { length: 16 },
      (_, at): Declared => ({
        flags: [],
        name: `${at}`,
        whenGiven: undefined,
        fallback: NULL,
        takesMany: false,
        convert: text,
      }),
    );
    const fields = parse(
      { ...newParser(), declared: [...declared, ...operands] },
      wordsGiven(machine, fieldIn(args, 'args')),
    );
    const positionals = operands.map(({ name }) => fields.get(name) ?? NULL).filter((value) => value !== NULL);
    return bag([
      ['values', bag(fields)],
      ['positionals', list(positionals)],
    ]);
  },
  // Commander, cac and yargs all name a command before its action.
  '*.command': ({ args, machine }) => (isChosen(machine, args[0]) ? undefined : foreign('unchosen')),
  'unchosen.{action,description,option,requiredOption,argument,alias,summary,addOption}': ({ self }) => self,
};
