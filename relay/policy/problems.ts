import editDistance from 'damerau-levenshtein';
import { UserError } from '../base/errors.ts';
import { quoted } from '../base/text.ts';

export interface Position {
  file: string;
  line: number;
  column: number;
}

export interface Problem extends Position {
  message: string;
}

/** Names a place for a message that stands at `from`. */
export const placeOf = ({ file, line }: Position, from: Position): string =>
  file === from.file ? `on line ${line}` : `in ${file}, on line ${line}`;

const MAX_PROBLEMS = 20;

export class PolicyError extends UserError {
  /** File by file, in the order of their lines. Past the first twenty, they are left out. */
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const distinct = new Map(problems.map((p) => [`${p.file}:${p.line}:${p.column}: ${p.message}`, p]));
    const files = [...new Set(problems.map(({ file }) => file))];
    const first = [...distinct]
      .sort(([, a], [, b]) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column)
      .slice(0, MAX_PROBLEMS);
    super(first.map(([text]) => text).join('\n'));
    this.problems = first.map(([, problem]) => problem);
  }
}

/** Words that other tools use for what this language calls something else. */
const SYNONYMS = new Map(
  Object.entries({
    block: 'deny',
    forbid: 'deny',
    confirm: 'ask',
    audit: 'observe',
    monitor: 'observe',
    name: 'id',
    message: 'reason',
    description: 'reason',
    when: 'match',
    command: 'run',
    cmd: 'program',
    flags: 'options',
    edit: 'write',
    remove: 'delete',
    or: 'any',
    and: 'all',
  }),
);

function likelyAmong(word: string, known: readonly string[]): string | undefined {
  const typed = word.trim().toLowerCase().slice(0, 100);
  const synonym = SYNONYMS.get(typed);
  if (synonym && known.includes(synonym)) return synonym;
  const [nearest] = known
    .map((name) => ({ name, edits: editDistance(typed, name).steps }))
    .sort((a, b) => a.edits - b.edits);
  if (nearest && nearest.edits <= Math.max(1, typed.length / 3)) return nearest.name;
  return typed.length > 2 ? known.find((name) => name.startsWith(typed) || name.endsWith(`/${typed}`)) : undefined;
}

/** "Unknown key "rulez". Did you mean "rules"?", or the choices when none is near. */
export function unknownName(what: string, word: string, known: readonly string[]): string {
  const likely = likelyAmong(word, known);
  const choices = known.length > 0 ? `Expected one of: ${known.join(', ')}.` : 'None is expected here.';
  return `Unknown ${what} ${quoted(word)}. ${likely ? `Did you mean "${likely}"?` : choices}`;
}
