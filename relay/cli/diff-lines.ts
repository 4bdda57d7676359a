import { type FieldChange, type PolicyChange, type ScriptChange, scriptChanges } from '../../schema/policy-diff.ts';
import { truncate } from '../base/text.ts';

const MARKS = { added: '+', removed: '-', changed: '~' } as const;
const SHORT = 60;
const LONGEST = 400;
/** How many characters are shown before the first difference between two long values. */
const CONTEXT_CHARACTERS = 30;

const written = (value: unknown): string => {
  if (value === undefined) return '(not set)';
  return typeof value === 'string' && /^[\w-]+$/.test(value) ? value : JSON.stringify(value);
};

function fieldLines({ field, before, after }: FieldChange): string[] {
  const [was, is] = [written(before), written(after)];
  if (was.length + is.length <= SHORT) return [`${field}: ${was} -> ${is}`];
  let shared = 0;
  while (shared < was.length && was[shared] === is[shared]) shared++;
  const start = Math.max(was.length, is.length) > LONGEST ? Math.max(0, shared - CONTEXT_CHARACTERS) : 0;
  const part = (text: string): string => (start > 0 ? '…' : '') + truncate(text.slice(start), LONGEST);
  return [`${field}:`, `  - ${part(was)}`, `  + ${part(is)}`];
}

function changeLines({ kind, team, name, change, fields }: PolicyChange): string[] {
  const mark = MARKS[change];
  if (kind === 'setting') return fields.flatMap(fieldLines).map((line, index) => `${index ? ' ' : mark} ${line}`);
  const title = `${mark} ${kind} ${name}${team === null ? '' : ` (team ${team})`}`;
  if (change === 'changed') return [title, ...fields.flatMap(fieldLines).map((line) => `    ${line}`)];
  const gist = ['action', 'reason'].flatMap((wanted) => {
    const found = fields.find(({ field }) => field === wanted);
    return found ? [String(found.after ?? found.before)] : [];
  });
  return [[title, ...gist].join(': ')];
}

const scriptLines = ({ path, change, lines }: ScriptChange): string[] => [
  `${MARKS[change]} script ${path}`,
  ...lines.map((line) => `    ${MARKS[line.change]} ${line.number}: ${line.text}`),
];

const describedLines = (change: PolicyChange): string[] => [
  ...(scriptChanges(change)?.flatMap(scriptLines) ?? changeLines(change)),
  ...(change.effect ? [`    ${change.effect}`] : []),
];

export const diffLines = (changes: readonly PolicyChange[]): string[] =>
  changes.length > 0 ? changes.flatMap(describedLines) : ['The policy does not change.'];
