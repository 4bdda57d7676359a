// Loaded only when a folder of packs has changed, since it brings the YAML parser.
import { basename } from 'node:path';
import * as v from 'valibot';
import { parse } from 'yaml';
import { describeIssues } from '../../../schema/common.ts';
import { PathGlob } from '../../../schema/match.ts';
import { KnowledgePack } from '../../../schema/ops/coordination.ts';
import { createPatternCheck } from '../../policy/pattern-faults.ts';

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)^---[ \t]*$/ms;

const LISTS = new Set(['keywords', 'input', 'paths', 'repos']);
const Mapping = v.record(v.string(), v.unknown());

/** Only keywords are split at commas: a glob or a command can hold one. */
function listOf(key: string, value: unknown): unknown[] {
  const items = key === 'keywords' && typeof value === 'string' ? value.split(',') : [value].flat();
  return items.filter((item) => typeof item !== 'string' || item.trim() !== '');
}

/** As people type front matter: keys in any case or left empty, one value for a list, and 404 as a keyword. */
function keysOf(front: string): Record<string, unknown> {
  const given: unknown = parse(front, { schema: 'failsafe', logLevel: 'error' }) ?? {};
  if (Array.isArray(given) || !v.is(Mapping, given)) throw new Error('its front matter is not lines of "key: value"');
  const entries = Object.entries(given).flatMap(([typed, value]) => {
    const key = typed.toLowerCase();
    if (value === null || value === '') return [];
    return [[key, LISTS.has(key) ? listOf(key, value) : key === 'priority' ? Number(value) : value]];
  });
  return Object.fromEntries(entries);
}

/** Markdown under front matter with a pack's keys. Undefined without front matter, as in a README. Throws when it is wrong. */
export function parsePackFile(path: string, content: string): KnowledgePack | undefined {
  const lines = content.replace(/\r\n?/g, '\n').trimStart();
  if (!lines.startsWith('---')) return undefined;
  const front = FRONT_MATTER.exec(lines);
  if (!front) throw new Error('its front matter has no closing "---"');
  const text = lines.slice(front[0].length).trim() || undefined;
  const keys = keysOf(front[1] ?? '');
  const parsed = v.safeParse(KnowledgePack, { name: basename(path).replace(/\.md$/i, ''), text, ...keys });
  if (!parsed.success) throw new Error(describeIssues(parsed.issues));
  const { paths = [], index = {} } = parsed.output;
  const patternFault = createPatternCheck();
  const fault = [...paths, ...Object.keys(index)].map((glob) => patternFault(PathGlob, glob)).find(Boolean);
  if (fault) throw new Error(fault);
  return parsed.output;
}
