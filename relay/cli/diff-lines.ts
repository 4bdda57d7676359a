import { type FieldChange, type PolicyChange, type ScriptChange, scriptChanges } from '../../schema/policy-diff.ts';
import { oneLine, truncate } from '../base/text.ts';

const MARKS = { added: '+', removed: '-', changed: '~' } as const;
const GIST = ['action', 'reason', 'key'];
const SHORT = 60;
const LONGEST = 400;
/** How many characters are shown before the first difference between two long values. */
const CONTEXT_CHARACTERS = 30;

const written = (value: unknown): string => {
  if (value === undefined) return '(not set)';
  return typeof value === 'string' && /^[\w-]+$/.test(value) ? value : JSON.stringify(value);
};

function fieldLines({ field, before, after }: FieldChange, full: boolean): string[] {
  const [was, is] = [written(before), written(after)];
  if (was.length + is.length <= SHORT) return [`${field}: ${was} -> ${is}`];
  if (full) return [`${field}:`, `  - ${was}`, `  + ${is}`];
  let shared = 0;
  while (shared < was.length && was[shared] === is[shared]) shared++;
  const start = Math.max(was.length, is.length) > LONGEST ? Math.max(0, shared - CONTEXT_CHARACTERS) : 0;
  const part = (text: string): string => (start > 0 ? '…' : '') + truncate(text.slice(start), LONGEST);
  return [`${field}:`, `  - ${part(was)}`, `  + ${part(is)}`];
}

function changeLines({ kind, team, name, change, fields }: PolicyChange, full: boolean): string[] {
  const changed = (): string[] => fields.flatMap((field) => fieldLines(field, full));
  const mark = MARKS[change];
  if (kind === 'setting') return changed().map((line, index) => `${index ? ' ' : mark} ${line}`);
  const title = `${mark} ${kind} ${name}${team === null ? '' : ` (team ${team})`}`;
  if (change === 'changed') return [title, ...changed().map((line) => `    ${line}`)];
  const gist = GIST.flatMap((wanted) => {
    const found = fields.find(({ field }) => field === wanted);
    return found ? [String(found.after ?? found.before)] : [];
  });
  const rest = full ? fields.filter(({ field }) => !GIST.includes(field)) : [];
  return [
    oneLine([title, ...gist].join(': ')),
    ...rest.map(({ field, before, after }) => `    ${field}: ${written(after ?? before)}`),
  ];
}

const scriptLines = ({ path, change, lines }: ScriptChange): string[] => [
  `${MARKS[change]} script ${path}`,
  ...lines.map((line) => `    ${MARKS[line.change]} ${line.number}: ${line.text}`),
];

const describedLines = (change: PolicyChange, full: boolean): string[] => [
  ...(scriptChanges(change)?.flatMap(scriptLines) ?? changeLines(change, full)),
  ...(change.effect ? [`    ${change.effect}`] : []),
];

/** For a review, `full` shortens nothing and shows every field of what is added or removed. */
export const diffLines = (changes: readonly PolicyChange[], { full = false } = {}): string[] =>
  changes.length > 0 ? changes.flatMap((change) => describedLines(change, full)) : ['The policy does not change.'];
