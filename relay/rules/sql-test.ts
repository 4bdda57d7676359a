// The test that the `sql` key makes of a step.
import { listed, type Match } from '../../schema/match.ts';
import type { Statement } from '../effects/sql/statements.ts';
import type { KeyTest } from './key-tests.ts';
import { createNameMatcher } from './name-matcher.ts';

const WORDS_SHOWN = 6;

function startsWith(pattern: string): (statement: Statement) => boolean {
  const tests = pattern
    .trim()
    .split(/\s+/)
    .map((glob) => createNameMatcher([glob], { ignoreCase: true }));
  return ({ words }) => tests.length <= words.length && tests.every((test, at) => test(words[at]));
}

export function sqlTest(value: NonNullable<Match['sql']>): KeyTest {
  if (value === true) return ({ step }) => step.sql !== undefined;
  const tests = listed(value).map((one) => {
    const { statement, all_rows, temporary } = typeof one === 'string' ? { statement: one } : one;
    const starts = listed(statement).map(startsWith);
    return (found: Statement): boolean =>
      (all_rows ?? found.isOnAllRows) === found.isOnAllRows &&
      (temporary ?? found.isTemporary) === found.isTemporary &&
      starts.some((test) => test(found));
  });
  return ({ step }) => {
    const found = step.sql?.find((statement) => tests.some((test) => test(statement)));
    return found !== undefined && `runs ${found.words.slice(0, WORDS_SHOWN).join(' ')}`;
  };
}
