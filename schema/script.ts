import * as v from 'valibot';
import { Duration, durationMs } from './common.ts';

export const DEFAULT_SCRIPT_TIMEOUT = '10s';

/** Some agents stop waiting for a hook after a minute, and then let the call run. */
export const ScriptTimeout = v.pipe(
  Duration,
  v.check((duration) => !(durationMs(duration) > 50_000), 'A script may take at most 50s'),
);

/** A program and its arguments. No shell reads them. */
export const ScriptArgv = v.pipe(
  v.array(
    v.pipe(v.string(), v.maxLength(10_000, 'A word is at most 10,000 characters')),
    'Write a list of words, such as [./gates/check.sh, --strict]. No shell reads it',
  ),
  v.check(([program]) => Boolean(program), 'Name the program to run'),
  v.check(
    ([program = '']) => program.includes('/') || !/\s/.test(program),
    'Write a list of words, such as [make, check]. No shell reads it',
  ),
);

/** The words that name a file beside the policy, which then travels inside it. */
export const isCarried = (word: string, index: number): boolean =>
  /^\.\.?\//.test(word) || (index === 0 && word.includes('/') && !/^~?\//.test(word));
