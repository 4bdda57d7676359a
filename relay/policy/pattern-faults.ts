import { RE2JS } from 're2js';
import * as v from 'valibot';
import type { Syntax } from '../../schema/match.ts';
import { messageOf } from '../base/errors.ts';
import { expandBraces, GlobError } from '../base/glob.ts';
import { parsePathGlob } from '../base/path-glob.ts';
import { quoted } from '../base/text.ts';
import { wildcardsOf } from '../rules/name-matcher.ts';
import { backslashFault } from './backslash-faults.ts';

const withoutExclusion = (glob: string): string => glob.replace(/^!/, '');

const globChecks: Record<Exclude<Syntax, 'regex'>, (pattern: string) => unknown> = {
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
};

/** Of all of a policy's patterns, with their braces and repeats written out. It bounds the matchers' memory. */
const MAX_PATTERN_CHARACTERS = 200_000;

function causeOf(error: unknown, syntax: Syntax, pattern: string): string {
  if (syntax !== 'regex') return `Bad pattern ${quoted(pattern)}: ${messageOf(error)}.`;
  const cause = messageOf(error).replace('error parsing regexp: ', '');
  const hint = /\(\?<?[=!]|\\[1-9]/.test(pattern) ? ' Regexes are RE2, without look-around or back-references.' : '';
  return `Bad regex ${quoted(pattern)}: ${cause}.${hint}`;
}

/** Checks the patterns of one policy. It says why text cannot serve as the kind of pattern that its schema asks for. */
export function createPatternCheck(): (schema: v.GenericSchema, pattern: string) => string | undefined {
  let total = 0;
  return (schema, pattern) => {
    const syntax = (v.getMetadata(schema) as { 'x-syntax'?: Syntax })['x-syntax'];
    if (!syntax || total > MAX_PATTERN_CHARACTERS) return undefined;
    const misread = backslashFault(syntax, pattern);
    if (misread) return misread;
    try {
      if (syntax === 'regex') total += RE2JS.compile(pattern).programSize();
      else {
        globChecks[syntax](pattern);
        total += expandBraces(pattern).join('').length;
      }
    } catch (error) {
      return causeOf(error, syntax, pattern);
    }
    if (total <= MAX_PATTERN_CHARACTERS) return undefined;
    const most = MAX_PATTERN_CHARACTERS.toLocaleString('en');
    return `With their braces and repeats written out, the policy's patterns pass ${most} characters here. Use wildcards instead.`;
  };
}
