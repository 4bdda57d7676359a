// Loaded only when a folder of packs has changed, since it brings the YAML parser.
import { basename } from 'node:path';
import * as v from 'valibot';
import { parse } from 'yaml';
import { describeIssues } from '../../../schema/common.ts';
import { PathGlob } from '../../../schema/match.ts';
import { KnowledgePack } from '../../../schema/ops/coordination.ts';
import { createPatternCheck } from '../../policy/pattern-faults.ts';

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)^---[ \t]*$/ms;

/** Markdown under front matter with a pack's keys. Undefined without front matter, as in a README. Throws when it is wrong. */
export function parsePackFile(path: string, content: string): KnowledgePack | undefined {
  const lines = content.replace(/\r\n?/g, '\n').trimStart();
  if (!lines.startsWith('---')) return undefined;
  const front = FRONT_MATTER.exec(lines);
  if (!front) throw new Error('its front matter has no closing "---"');
  const text = lines.slice(front[0].length).trim() || undefined;
  const keys = parse(front[1] ?? '', { logLevel: 'error' });
  const parsed = v.safeParse(KnowledgePack, { name: basename(path).replace(/\.md$/i, ''), text, ...keys });
  if (!parsed.success) throw new Error(describeIssues(parsed.issues));
  const { paths = [], index = {} } = parsed.output;
  const patternFault = createPatternCheck();
  const fault = [...paths, ...Object.keys(index)].map((glob) => patternFault(PathGlob, glob)).find(Boolean);
  if (fault) throw new Error(fault);
  return parsed.output;
}
