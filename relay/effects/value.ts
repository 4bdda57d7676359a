import { UNKNOWN } from '../base/unknown.ts';

// Finer kinds of unknown. Being characters, they survive variables, pipes and `sh -c`. Steps show all as UNKNOWN.

/** Some of the entries beneath a folder, at any depth. */
export const FOUND = '\x01';
/** Everything in a folder. */
export const EVERY = '\x02';
/** Part of one name, such as a date or a process id. Unlike UNKNOWN, it cannot start an absolute path. */
export const NAME = '\x03';

/** The digits of the tag that says which paths a summary stands for. See selection.ts. */
export const TAG_DIGITS = '\x04\x05';

const mark = new RegExp(`[${UNKNOWN}-${NAME}${TAG_DIGITS}]`);
const marks = new RegExp(`${mark.source}+`, 'g');

export const hasMark = (text: string): boolean => mark.test(text);
/** Turns the finer kinds of unknown into UNKNOWN, which is all that a step shows. */
export const plainUnknowns = (text: string): string => (mark.test(text) ? text.replace(marks, UNKNOWN) : text);

/** A word after expansion, or what flows through a pipe. */
export interface Value {
  text: string;
  /** The programs that produced it. */
  from: readonly string[];
  /** For a match of `dir/*`: that folder, as spelt. */
  allOf?: string;
  /** For `<(command)`: what reading it gives. */
  stream?: Value;
  /** For `>(command)`: hands the command what is written to it. */
  sink?: (written: Value) => void;
  /** The text is likely but not certain, as for `${NAME:-default}`. It names paths, but decides no condition. */
  isGuess?: true;
  /** It was in quotes, so it is one word whatever it holds. */
  isOneWord?: boolean;
  /** For an argument of a script or function: how many files led to the code that gave it. */
  givenAt?: number;
  /** For what a file on disk holds, which is read only if it is run. */
  draft?: Draft;
}

/** The text of a file, made from files on disk and from what the call adds or edits. */
export type Draft = readonly (string | { file: string } | { edit(text: string): string | undefined })[];

export const NONE: readonly never[] = [];
export const literal = (text: string): Value => ({ text, from: NONE });
export const EMPTY = literal('');
export const UNKNOWN_VALUE = literal(UNKNOWN);

export const guess = (value: Value): Value => (value.isGuess ? value : { ...value, isGuess: true });
export const isExact = ({ text, isGuess }: Value): boolean => !isGuess && !hasMark(text);

export function union(first: readonly string[], second: readonly string[]): readonly string[] {
  if (second.length === 0 || first === second) return first;
  return first.length === 0 ? second : [...new Set([...first, ...second])];
}

const MOST_DRAFT_PARTS = 32;

function joinDrafts(values: readonly Value[]): Draft | undefined {
  const parts: Draft[number][] = [];
  for (const part of values.flatMap((value) => value.draft ?? value.text)) {
    if (typeof part === 'string' && typeof parts.at(-1) === 'string') parts.push(`${parts.pop()}${part}`);
    else if (part !== '') parts.push(part);
  }
  return parts.length > MOST_DRAFT_PARTS ? undefined : parts;
}

export function join(values: readonly Value[], separator = ''): Value {
  if (values.length < 2) return values[0] ?? EMPTY;
  const joined: Value = {
    text: values.map((value) => value.text).join(separator),
    from: [...new Set(values.flatMap((value) => value.from))],
  };
  if (values.some((value) => value.isGuess)) joined.isGuess = true;
  if (values[0]?.givenAt !== undefined) joined.givenAt = values[0].givenAt;
  const draft = separator === '' && values.some((value) => value.draft) ? joinDrafts(values) : undefined;
  if (draft) joined.draft = draft;
  return joined;
}

/** The non-empty pieces between separators. */
export const split = ({ text, from }: Value, separator: string | RegExp): Value[] =>
  text
    .split(separator)
    .filter(Boolean)
    .map((piece) => ({ text: piece, from }));

export function trimEnd(text: string, character: string): string {
  let end = text.length;
  while (text[end - 1] === character) end--;
  return text.slice(0, end);
}

export function baseName(path: string): string {
  const trimmed = trimEnd(path, '/');
  return trimmed.slice(trimmed.lastIndexOf('/') + 1);
}

/** One partly known value that stands for all of these. */
export function summarise(items: readonly Value[]): Value {
  const first = items[0]?.text ?? '';
  const folder = first.slice(0, first.lastIndexOf('/') + 1);
  const areNames = items.every(({ text }) => text.startsWith(folder) && /^[^./][^/]*$/.test(text.slice(folder.length)));
  return literal(areNames ? folder + NAME : UNKNOWN);
}
