import * as v from 'valibot';
import { isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { quoted } from '../base/text.ts';
import { createPatternCheck } from './pattern-faults.ts';
import { PolicyError, type Position, type Problem, unknownName } from './problems.ts';
import { parseYaml, type YamlSource } from './yaml-source.ts';

export type KeyPath = readonly (string | number)[];

export interface Located<T> {
  value: T;
  /** Where the value at a path was written or, failing that, the nearest one around it. */
  locate(path: KeyPath): Position;
}

/** The parts of valibot's schemas that say what shape they take. */
export interface Shape extends v.GenericSchema {
  wrapped?: Shape;
  getter?: (input: unknown) => Shape;
  options?: readonly unknown[];
  entries?: Record<string, Shape>;
  item?: Shape;
  key?: Shape;
  value?: Shape;
  literal?: unknown;
}

const MAX_VALUES = 100_000;
const MAX_DEPTH = 40;
const MAX_EXPANDED_CHARACTERS = 2_000_000;
/** Sentences for people, where a "#" or a curly quote is meant as written. */
const PROSE_KEYS = new Set<unknown>(['reason', 'instead', 'contact', 'owner', 'prompt']);
const ANYTHING: Shape = v.unknown();
const FORBIDDEN_KEYS = ['__proto__', 'constructor', 'prototype'];

/** The plain schemas that a value may fit, with optionals, unions and recursion unwrapped. */
function choicesOf(shape: Shape): Shape[] {
  if (shape.wrapped) return choicesOf(shape.wrapped);
  if (shape.getter) return choicesOf(shape.getter(undefined));
  const isUnion = shape.type === 'union' || shape.type === 'variant';
  return isUnion ? (shape.options as Shape[]).flatMap(choicesOf) : [shape];
}

const isMapping = (shape: Shape): boolean => shape.entries !== undefined || shape.type === 'record';
const wordsOf = (shape: Shape): readonly unknown[] =>
  shape.options ?? (shape.type === 'literal' ? [shape.literal] : []);
const isOpen = (shape: Shape): boolean => shape.type === 'unknown' || shape.type === 'any';

/** Whether this is a list that may hold patterns, and so `{ list: NAME }` too. */
export const isPatternList = ({ item }: Shape): boolean =>
  item !== undefined && choicesOf(item).some((choice) => 'x-syntax' in v.getMetadata(choice));

/** Of several forms of a mapping, the one that knows most of the keys. Where their keys do not tell, the schema decides. */
function formOf(node: YAMLMap, forms: Shape[]): Shape {
  if (forms.length === 1) return forms[0] as Shape;
  if (!forms.every(({ entries }) => entries)) return ANYTHING;
  const scores = forms.map(
    ({ entries = {} }) => node.items.filter(({ key }) => Object.hasOwn(entries, String(key))).length,
  );
  const best = Math.max(...scores);
  return best === 0 || scores.indexOf(best) === scores.lastIndexOf(best)
    ? (forms[scores.indexOf(best)] as Shape)
    : ANYTHING;
}

/** A node with the file that it is in. The items of a named list may come from another file than their use. */
interface Row {
  node: Node;
  source: YamlSource;
}

export interface NamedList extends Row {
  name: string;
  position: Position;
}

const targetOf = ({ node, source }: Row): Node | undefined => (isAlias(node) ? source.targets.get(node) : node);
const textOf = (node: Scalar): string => node.source ?? String(node.value);
const isEmptyRow = (row: unknown): boolean => isScalar(row) && row.value === null && !row.source && !row.comment;

/** The items of a list, or a single value as a list of one. */
function rowsOf(row: Row): Row[] {
  const target = targetOf(row);
  const nodes = (isSeq(target) ? target.items : [row.node]) as Node[];
  return nodes.filter((node) => !isEmptyRow(node)).map((node) => ({ node, source: row.source }));
}

/** The name in `{ list: NAME }`. */
function listNamedBy(row: Row): string | undefined {
  const node = targetOf(row);
  const name = isMap(node) && node.items.length === 1 && node.get('list', true);
  return isScalar(name) ? textOf(name) : undefined;
}

/** The `lists` of a file, still unread: what an item must be depends on where the list is used. */
export function writtenLists(source: YamlSource): NamedList[] {
  const written = isMap(source.root) ? (source.root.get('lists', true) as Node | undefined) : undefined;
  const lists = written && targetOf({ node: written, source });
  return (isMap(lists) ? lists.items : []).map(({ key, value }) => ({
    name: textOf(key as Scalar),
    position: source.positionOf(key as Node),
    node: value as Node,
    source,
  }));
}

/** What the files of one policy share while they are read, so that its limits hold for all of them together. */
export const newReading = (lists: ReadonlyMap<string, NamedList> = new Map()) => ({
  lists,
  patternFault: createPatternCheck(),
  values: 0,
  characters: 0,
});

export const readDocument = <S extends v.GenericSchema>(
  schema: S,
  text: string,
  file: string,
): Located<v.InferOutput<S>> => readSource(schema, parseYaml(text, file), newReading());

function describe(shape: Shape): string {
  if (isMapping(shape)) return 'keys with values';
  const names: Record<string, string> = {
    array: 'a list',
    string: 'text',
    number: 'a number',
    boolean: 'true or false',
  };
  return names[shape.type] ?? wordsOf(shape).join(' or ');
}

/**
 * Reads YAML as the schema expects it, which YAML alone cannot know: `HUSKY: 0` is the text "0", an empty `rules:`
 * is an empty list, and one value is a list of one. The schema then has the last word. With `onlyKeys`, the
 * file's other top-level keys are passed over.
 */
export function readSource<S extends v.GenericSchema>(
  schema: S,
  own: YamlSource,
  reading: ReturnType<typeof newReading>,
  onlyKeys?: readonly string[],
): Located<v.InferOutput<S>> {
  /** The file of the node that is being read. */
  let source = own;
  const problems: Problem[] = [];
  const nodes = new Map<string, Row>();
  const { lists, patternFault } = reading;

  function report(node: Node, message: string): undefined {
    problems.push({ ...source.positionOf(node), message });
  }

  const nameOf = (path: KeyPath): string => {
    const key = path.findLast((part) => typeof part === 'string');
    return key === undefined ? 'A policy' : quoted(key);
  };

  function mismatch(node: Node, choices: Shape[], path: KeyPath, found: string): undefined {
    const name = typeof path.at(-1) === 'number' ? `Each item of ${nameOf(path)}` : nameOf(path);
    return report(node, `${name} takes ${[...new Set(choices.map(describe))].join(', or ')}, but this is ${found}.`);
  }

  function readText(node: Scalar, shape: Shape, path: KeyPath): string | undefined {
    const written = typeof node.value === 'string' ? node.value : (node.source ?? '');
    const isProse = PROSE_KEYS.has(path.at(-1));
    if (node.type === 'PLAIN' && isProse && /^\S/.test(node.comment ?? '')) {
      return report(node, `YAML reads the rest of this line, from " #", as a comment. Put the text in quotes.`);
    }
    if (node.type === 'PLAIN' && !isProse && /^[“”‘’„]/.test(written)) {
      return report(node, 'This value is in curly quotes, which YAML takes as part of it. Use straight quotes.');
    }
    const [issue] = v.safeParse(shape, written).issues ?? [];
    const fault = issue
      ? `${nameOf(path)}: ${issue.message}.`
      : (listNameFault(shape, written) ?? patternFault(shape, written));
    return fault ? report(node, fault) : written;
  }

  /** Taken as a pattern, a list's name would leave a rule off, or make an allow-list refuse everything. */
  function listNameFault(shape: Shape, written: string): string | undefined {
    const syntax = (v.getMetadata(shape) as { 'x-syntax'?: string })['x-syntax'];
    if (!syntax || syntax === 'regex') return undefined;
    const name = written.replace(/^(?:[$@]|lists?[.:])/, '').replace(/^\{(.*)\}$/, '$1');
    const list = lists.get(name);
    if (!list || rowsOf(list).some((item) => String(targetOf(item)) === written)) return undefined;
    return `${quoted(name)} is a list, so write { list: ${name} }. If you mean the text itself, rename the list.`;
  }

  function readEmpty(node: Scalar, choices: Shape[], path: KeyPath): unknown {
    if (choices.some(isOpen)) return null;
    if (choices.every(isMapping)) return {};
    if (choices.every((shape) => shape.item)) return [];
    const comment = /^\S.*/.exec(node.comment ?? '')?.[0];
    const cause = comment ? `: YAML reads ${quoted(`#${comment}`)} as a comment. Put it in quotes` : '';
    return report(node, `${nameOf(path)} has no value${cause}.`);
  }

  function readScalar(node: Scalar, choices: Shape[], path: KeyPath): unknown {
    const { value } = node;
    reading.characters += node.source?.length ?? 0;
    if (value === null && !node.source) return readEmpty(node, choices, path);
    const words = choices.flatMap(wordsOf);
    if (words.includes(value) || choices.some(isOpen)) return value;
    if (typeof value !== 'string' && choices.some((shape) => shape.type === typeof value)) return value;
    if (value === null && choices.every((shape) => shape.item || isMapping(shape)))
      return readEmpty(node, choices, path);
    const asText = choices.find((shape) => shape.type === 'string');
    if (asText) return readText(node, asText, path);
    const item = choices.find((shape) => shape.item)?.item;
    if (item && !choicesOf(item).every(isMapping)) return [read(node, item, [...path, 0])];
    const written = node.source ?? String(value);
    if (words.length === 0) return mismatch(node, choices, path, quoted(written));
    const what = path.includes('packs') ? 'pack' : String(path.findLast((part) => typeof part === 'string'));
    return (
      words.find((word) => String(word) === written) ?? report(node, unknownName(what, written, words.map(String)))
    );
  }

  function readMapping(node: YAMLMap, shape: Shape, path: KeyPath): Record<string, unknown> {
    const found = new Map<string, unknown>();
    const known = shape.type === 'strict_object' ? Object.keys(shape.entries ?? {}) : undefined;
    const before = problems.length;
    for (const { key, value } of node.items) {
      if (!isScalar(key)) {
        report(
          isNode(key) ? key : node,
          'A key must be plain text. Put a value that starts with "{" or "[" in quotes.',
        );
        continue;
      }
      const name = textOf(key);
      if (path.length === 0 && onlyKeys && !onlyKeys.includes(name)) continue;
      const fault = shape.type === 'record' && shape.key && patternFault(shape.key, name);
      if (fault) report(key, fault);
      else if (found.has(name)) report(key, `The key ${quoted(name)} appears twice. Keep one, or join them in a list.`);
      else if (name === '<<')
        report(key, 'Merge keys ("<<") are not part of YAML 1.2. Use an alias for a whole value.');
      else if (known && !known.includes(name)) report(key, unknownName('key', name, known));
      else if (FORBIDDEN_KEYS.includes(name)) report(key, `${quoted(name)} cannot be used as a name.`);
      else if (!isNode(value)) report(key, `${quoted(name)} has no value. Write "${name}: …", with a space.`);
      else found.set(name, read(value, shape.entries?.[name] ?? shape.value ?? ANYTHING, [...path, name]));
    }
    // A key that seems to be missing is most often the one that was misspelt.
    if (problems.length === before) {
      for (const [name, entry] of Object.entries(shape.entries ?? {})) {
        if (entry.wrapped || found.has(name)) continue;
        report(node, `"${name}" is missing here. It takes ${choicesOf(entry).map(describe).join(', or ')}.`);
      }
    }
    return Object.fromEntries(found);
  }

  function count({ node, source }: Row, depth: number): void {
    if (++reading.values > MAX_VALUES || reading.characters > MAX_EXPANDED_CHARACTERS || depth > MAX_DEPTH) {
      const excess = depth > MAX_DEPTH ? `is nested more than ${MAX_DEPTH} deep` : 'is too large';
      const message = `With its aliases and lists written out, the policy ${excess}.`;
      throw new PolicyError([{ ...source.positionOf(node), message }]);
    }
  }

  /** Puts a list's items in place of `{ list: NAME }`. `within` has the lists that led here. */
  function expand(row: Row, within: readonly string[]): Row[] {
    const name = listNamedBy(row);
    if (within.length > 0) count(row, within.length);
    if (name === undefined) return [row];
    const list = lists.get(name);
    if (list && !within.includes(name)) return rowsOf(list).flatMap((item) => expand(item, [...within, name]));
    const message = list
      ? `The lists go in a circle: ${[...within, name].join(' holds ')}.`
      : lists.size > 0
        ? unknownName('list', name, [...lists.keys()])
        : `Unknown list ${quoted(name)}. Define it under "lists".`;
    problems.push({ ...row.source.positionOf(row.node), message });
    return [];
  }

  function readItems(written: Node, list: Shape, path: KeyPath): unknown[] {
    const outer = source;
    const rows = rowsOf({ node: written, source });
    const items = (isPatternList(list) ? rows.flatMap((row) => expand(row, [])) : rows).map((row, index) => {
      source = row.source;
      return read(row.node, list.item ?? list, [...path, index]);
    });
    source = outer;
    return items;
  }

  function read(written: Node, shape: Shape, path: KeyPath): unknown {
    const row = { node: written, source };
    count(row, path.length);
    nodes.set(path.join('\0'), row);
    const node = targetOf(row);
    const choices = choicesOf(shape);
    const list = choices.find((choice) => choice.item) ?? choices.find(isOpen);
    if (list && isPatternList(list) && listNamedBy(row) !== undefined) return readItems(written, list, path);
    if (isScalar(node)) return readScalar(node, choices, path);
    if (isMap(node)) {
      const fitting = choices.filter((choice) => isMapping(choice) || isOpen(choice));
      if (fitting.length > 0) return readMapping(node, formOf(node, fitting), path);
      if (listNamedBy(row) !== undefined)
        return report(node, `${nameOf(path)} takes no patterns, so no list can stand here.`);
      const hint = node.flow
        ? 'in braces; put text that starts with "{" in quotes'
        : 'a key; put text that holds ": " in quotes';
      return mismatch(
        node,
        choices,
        path,
        choices.some((choice) => choice.type === 'string') ? hint : 'a key with a value',
      );
    }
    return isSeq(node) && list ? readItems(written, list, path) : mismatch(written, choices, path, 'a list');
  }

  function locate(path: KeyPath): Position {
    const row = nodes.get(path.join('\0'));
    return row ? row.source.positionOf(row.node) : locate(path.slice(0, -1));
  }

  const input = read(source.root, schema, []);
  if (problems.length > 0) throw new PolicyError(problems);
  const result = v.safeParse(schema, input, { abortPipeEarly: true });
  if (result.success) return { value: result.output, locate };
  throw new PolicyError(
    result.issues.map((issue) => {
      const path = issue.path?.map(({ key }) => key as string | number) ?? [];
      return { ...locate(path), message: `${nameOf(path)}: ${issue.message}.` };
    }),
  );
}
