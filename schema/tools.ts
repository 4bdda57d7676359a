// A policy's `tools`: which field of a tool's input is which effect.
import * as v from 'valibot';
import { NameGlob, optional } from './match.ts';

const Field = v.pipe(
  v.string(),
  v.regex(/^[^\s.]+(?:\.[^\s.]+)*$/, "A field is a name from the tool's input, such as path or files.name"),
  v.maxLength(200, 'A field is at most 200 characters'),
);

const Fields = v.union([
  Field,
  v.pipe(v.array(Field), v.minLength(1, 'Name a field'), v.maxLength(20, 'There are at most 20 fields')),
]);

const ToolMapping = v.pipe(
  v.strictObject({
    read: optional(Fields, 'Fields that hold paths which the tool reads.'),
    write: optional(Fields, 'Fields that hold paths which the tool writes.'),
    delete: optional(Fields, 'Fields that hold paths which the tool deletes.'),
    fetch: optional(Fields, 'Fields that hold URLs or hosts which the tool contacts.'),
    run: optional(Fields, 'Fields that hold a shell command, as a line or as a list of words.'),
    sql: optional(Fields, 'Fields that hold SQL which the tool runs.'),
    content: optional(Fields, 'Fields that hold what is written.'),
    folder: optional(Fields, 'The field that holds the folder from which paths and commands start.'),
  }),
  v.check(
    ({ content, folder, ...effects }) => Object.keys(effects).length > 0,
    'It needs at least one of read, write, delete, fetch, run and sql',
  ),
);
export type ToolMapping = v.InferOutput<typeof ToolMapping>;

export const ToolMappings = v.record(NameGlob, ToolMapping);
export type ToolMappings = v.InferOutput<typeof ToolMappings>;
