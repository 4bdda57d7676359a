// Reading a tool's input, whose shape only its server knows.
import type { Action, ToolCall } from '../call.ts';

export type Input = ToolCall['input'];

/** Gives nothing when the input is not that of the tool which the row describes. */
export type ToolRow = (input: Input) => Action[];

/** Rows keyed by the tools' names in snake case, separated by white space. */
export type ToolRows = Readonly<Record<string, ToolRow>>;

/** `filePath`, `file_path` and `file-path` are one field. */
const folded = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

export const isRecord = (value: unknown): value is Input =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function childrenOf(value: unknown, key: string): unknown[] {
  if (!isRecord(value)) return [];
  const wanted = folded(key);
  return Object.keys(value).flatMap((name) => (key === '*' || folded(name) === wanted ? value[name] : []));
}

/** The values of these fields, which are separated by spaces and may be dotted. A list stands for its items. */
export const valuesIn = (input: Input, fields: string): unknown[] =>
  fields
    .split(/\s+/)
    .flatMap((field) =>
      field.split('.').reduce<unknown[]>((reached, key) => reached.flatMap((one) => childrenOf(one, key)), [input]),
    )
    .filter((value) => value !== undefined && value !== null && value !== '');

export const textsIn = (input: Input, fields: string): string[] =>
  valuesIn(input, fields).filter((value) => typeof value === 'string');

export const textIn = (input: Input, fields: string): string | undefined => textsIn(input, fields)[0];

export const hasField = (input: Input, fields: string): boolean => valuesIn(input, fields).length > 0;

export const isSet = (input: Input, fields: string): boolean =>
  valuesIn(input, fields).some((value) => value === true || value === 'true');

/** The word, if one of the fields is true. */
export const flagIf = (input: Input, fields: string, flag: string): string[] => (isSet(input, fields) ? [flag] : []);

/** Servers take a `file:` URL for a path, and drop the spaces around one. */
export const pathsIn = (input: Input, fields: string): string[] =>
  textsIn(input, fields).map((path) => path.trim().replace(/^file:\/\/[^/]*/i, ''));

export const reads = (input: Input, fields: string): Action[] =>
  pathsIn(input, fields).map((path) => ({ kind: 'read', path }));

export const writes = (input: Input, fields: string, content = ''): Action[] =>
  pathsIn(input, fields).map((path) => ({ kind: 'write', path, content }));

export const sqlAction = (text: string): Action => ({ kind: 'sql', text });

/** A command that does here what the tool does, so that the rules about that command hold for the tool. */
export const likeCommand = (...words: string[]): Action[] => [{ kind: 'run', words }];

/** The same for a tool that acts on a service, and so touches no path of this machine. */
export const likeRemoteCommand = (...words: string[]): Action[] => [{ kind: 'run', words, elsewhere: true }];
