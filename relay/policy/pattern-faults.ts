import { RE2JS } from 're2js';
import * as v from 'valibot';
import type { Syntax } from '../../schema/match.ts';
import { GlobError } from '../engine/glob.ts';
import { wildcardsOf } from '../engine/name-matcher.ts';
import { parsePathGlob } from '../engine/path-glob.ts';
import { messageOf } from '../errors.ts';
import { quoted } from './problems.ts';

const withoutExclusion = (glob: string): string => glob.replace(/^!/, '');

const checks: Record<Syntax, (pattern: string) => unknown> = {
  path: (glob) => parsePathGlob(withoutExclusion(glob), false),
  name: (glob) => wildcardsOf(glob, false),
  words(glob) {
    if (glob.trim() === '') throw new GlobError('it is empty');
    if (/(^|\s)-/.test(glob)) throw new GlobError('options go under "options", beside "program" and "subcommand"');
    for (const word of glob.split(/\s+/)) wildcardsOf(word, false);
  },
  host(glob) {
    if (/[/@\s]|^[^:]*:\d+$/.test(glob)) throw new GlobError('give only a host, with no scheme, port or path');
    wildcardsOf(glob, true);
  },
  regex: (regex) => RE2JS.compile(regex),
};

/** Why text cannot serve as the kind of pattern that its schema asks for. */
export function patternFault(schema: v.GenericSchema, pattern: string): string | undefined {
  const syntax = (v.getMetadata(schema) as { 'x-syntax'?: Syntax })['x-syntax'];
  if (!syntax) return undefined;
  try {
    checks[syntax](pattern);
    return undefined;
  } catch (error) {
    if (syntax !== 'regex') return `Bad pattern ${quoted(pattern)}: ${messageOf(error)}.`;
    const cause = messageOf(error).replace('error parsing regexp: ', '');
    const hint = /\(\?<?[=!]|\\[1-9]/.test(pattern) ? ' Regexes are RE2, without look-around or back-references.' : '';
    return `Bad regex ${quoted(pattern)}: ${cause}.${hint}`;
  }
}
