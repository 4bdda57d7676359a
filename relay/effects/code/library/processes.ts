// Starting programs and reaching hosts, for both languages.
import { UNKNOWN } from '../../../base/unknown.ts';
import { join, type Value } from '../../value.ts';
import {
  bag,
  combinations,
  either,
  isNull,
  itemsOf,
  optionsOf,
  SOMETHING,
  sourcesOf,
  type Text,
  type Thing,
  text,
  textOf,
} from '../things.ts';
import { argument, asValue, type Call, fieldIn, type Handler } from './call.ts';

/** Runs a line of shell code, or a list of words, and gives what it prints. */
export function start(call: Call, command: Thing | readonly Thing[], options: readonly (Thing | undefined)[]): Thing {
  const { process } = call;
  const input = fieldIn(options, 'input');
  const outputs = optionsOf(fieldIn(options, 'cwd') ?? text('.')).flatMap((cwd) => {
    const launch = {
      cwd: isNull(cwd) ? '.' : textOf(cwd).replace(/^file:\/\//, ''),
      env: fieldIn(options, 'env'),
      input: input && asValue(input),
    };
    const commands: (Value | Value[])[] =
      'kind' in command
        ? optionsOf(command).map(asValue)
        : combinations(command).map((words) => words.filter((word) => !isNull(word)).map(asValue));
    return commands.map((one) => process.start(one, launch));
  });
  return either(outputs.map((output): Text => text(output.text || UNKNOWN, output.from)));
}

/** With `shell: true`, the words are joined into a line. */
export const asLine = (words: readonly Thing[]): Thing =>
  either(combinations(words).map((chosen) => text(join(chosen.map(asValue), ' ').text, sourcesOf(chosen))));

export const finished = (stdout: Thing): Thing => bag([['stdout', stdout]], true);

export const wordsOf = (thing: Thing | undefined): Thing[] =>
  !thing || isNull(thing) || thing.kind === 'object' || thing.kind === 'function' ? [] : itemsOf(thing);

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;

function addressIn(things: readonly (Thing | undefined)[]): Thing | undefined {
  return ['url', 'href', 'hostname', 'host'].map((name) => fieldIn(things, name)).find(Boolean);
}

/** A request whose address is this argument, or is relative to the one that its client was made with. */
export function requests(position: number): Handler {
  return (call) => {
    const { process, args, keywords, made } = call;
    const given = argument(call, position, 'url', 'host', 'hostname');
    const options = [keywords, ...args, ...made];
    const base = ['base_url', 'baseURL', 'prefixUrl'].map((name) => fieldIn(options, name)).find(Boolean);
    // Node takes options with a port and no host to mean this machine.
    const target =
      given?.kind === 'object' ? (addressIn([given]) ?? (given.isOpen ? SOMETHING : text('localhost'))) : given;
    for (const one of optionsOf(target?.kind === 'list' ? (target.items[0] ?? SOMETHING) : (target ?? SOMETHING))) {
      const address = textOf(one);
      if (!/^(?:data|blob):/.test(address)) process.fetch(base && !HAS_SCHEME.test(address) ? textOf(base) : address);
    }
    process.noteShown(
      sourcesOf(
        [...args.slice(position + 1), ...['data', 'json', 'files'].map((name) => fieldIn([keywords], name))].filter(
          (sent) => !fieldIn([sent], 'headers'),
        ),
      ),
    );
    for (const sent of ['data', 'body'].map((name) => fieldIn(options, name) ?? SOMETHING))
      process.builder.give(textOf(sent));
    for (const work of args)
      if (work.kind === 'function') call.machine.paths.perhaps(() => call.machine.call(work, [FETCHED]));
    return FETCHED;
  };
}

const FETCHED: Thing = { kind: 'foreign', name: 'arguments', from: ['fetch'] };

export const fetchedValue: Value = { text: UNKNOWN, from: ['fetch'] };
