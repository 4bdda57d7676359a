import * as v from 'valibot';
import { isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { quoted } from '../base/text.ts';
import { createPatternCheck } from './pattern-faults.ts';
import { PolicyError, type Position, type Problem, unknownName } from './problems.ts';
import { parseYaml } from './yaml-source.ts';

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
const PROSE_KEYS = new Set<unknown>(['reason', 'instead', 'contact', 'prompt']);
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
 * is an empty list, and one value is a list of one. The schema then has the last word.
 */
export function readDocument<S extends v.GenericSchema>(
  schema: S,
  text: string,
  file: string,
): Located<v.InferOutput<S>> {
  const source = parseYaml(text, file);
  const problems: Problem[] = [];
  const nodes = new Map<string, Node>();
  const patternFault = createPatternCheck();
  let values = 0;
  let characters = 0;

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
    const fault = issue ? `${nameOf(path)}: ${issue.message}.` : patternFault(shape, written);
    return fault ? report(node, fault) : written;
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
    characters += node.source?.length ?? 0;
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
      const name = key.source ?? String(key.value);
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

  function read(written: Node, shape: Shape, path: KeyPath): unknown {
    if (++values > MAX_VALUES || characters > MAX_EXPANDED_CHARACTERS || path.length > MAX_DEPTH) {
      const excess = path.length > MAX_DEPTH ? `is nested more than ${MAX_DEPTH} deep` : 'is too large';
      const message = `With its aliases written out, the policy ${excess}.`;
      throw new PolicyError(file, [{ ...source.positionOf(written), message }]);
    }
    nodes.set(path.join('\0'), written);
    const node = isAlias(written) ? source.targets.get(written) : written;
    const choices = choicesOf(shape);
    if (isScalar(node)) return readScalar(node, choices, path);
    if (isMap(node)) {
      const fitting = choices.filter((choice) => isMapping(choice) || isOpen(choice));
      if (fitting.length > 0) return readMapping(node, (fitting.length === 1 && fitting[0]) || ANYTHING, path);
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
    const item = choices.find((choice) => choice.item)?.item ?? choices.find(isOpen);
    if (!isSeq(node) || !item) return mismatch(written, choices, path, 'a list');
    const isEmptyRow = (row: unknown): boolean => isScalar(row) && row.value === null && !row.source && !row.comment;
    return node.items.filter((row) => !isEmptyRow(row)).map((row, index) => read(row as Node, item, [...path, index]));
  }

  function locate(path: KeyPath): Position {
    const node = nodes.get(path.join('\0'));
    return node ? source.positionOf(node) : locate(path.slice(0, -1));
  }

  const input = read(source.root, schema, []);
  if (problems.length > 0) throw new PolicyError(file, problems);
  const result = v.safeParse(schema, input, { abortPipeEarly: true });
  if (result.success) return { value: result.output, locate };
  throw new PolicyError(
    file,
    result.issues.map((issue) => {
      const path = issue.path?.map(({ key }) => key as string | number) ?? [];
      return { ...locate(path), message: `${nameOf(path)}: ${issue.message}.` };
    }),
  );
}
