// The files that a shell has found to be missing. A write that runs only then, as in
// `[ -f .env ] || cp .env.example .env`, replaces nothing.
import type { Context } from '../analysis.ts';
import { absolute } from '../files.ts';
import { hasMark, NONE, union, type Value } from '../value.ts';
import type { Scope } from './scope.ts';

/** Real paths, by the last command's status. A status that does not happen is undefined. */
export interface Missing {
  ifSucceeded: readonly string[] | undefined;
  ifFailed: readonly string[] | undefined;
}

const MOST_PATHS = 32;
export const EXISTENCE_TEST = /^-[efrsw]$/;
const FAILS_WITHOUT_FILE = /^(?:ls|stat|cat|head|wc)$/;

const common = (a: Missing['ifFailed'], b: Missing['ifFailed']): Missing['ifFailed'] =>
  a && b ? a.filter((path) => b.includes(path)) : (a ?? b);

export const surelyMissing = (missing: Missing | undefined): readonly string[] =>
  (missing && common(missing.ifSucceeded, missing.ifFailed)) ?? NONE;

export const always = (paths: readonly string[] = NONE): Missing | undefined =>
  paths.length > 0 ? { ifSucceeded: paths, ifFailed: paths } : undefined;

/** What still holds once the last status has been replaced. */
export const settled = (missing: Missing | undefined): Missing | undefined => missing && always(surelyMissing(missing));

export const negated = (missing: Missing | undefined): Missing | undefined =>
  missing && { ifSucceeded: missing.ifFailed, ifFailed: missing.ifSucceeded };

/** What holds whichever of these states the shell is in. */
export function missingInAll(states: readonly Pick<Scope, 'missing' | 'succeeded'>[]): Missing | undefined {
  if (!states.some(({ missing }) => missing)) return undefined;
  const side = (key: keyof Missing, otherStatus: boolean): Missing['ifFailed'] =>
    states
      .filter(({ succeeded }) => succeeded !== otherStatus)
      .reduce<Missing['ifFailed']>((paths, { missing }) => common(paths, missing ? missing[key] : NONE), undefined);
  return { ifSucceeded: side('ifSucceeded', false), ifFailed: side('ifFailed', true) };
}

/** Notes that the present command has this status only if the file is missing. */
export function noteMissingIf(status: boolean, { text }: Value, { scope, analysis }: Context): void {
  if (hasMark(text)) return;
  const { real } = analysis.files.resolve(absolute(text, scope.cwd));
  const missing = scope.missing ?? { ifSucceeded: NONE, ifFailed: NONE };
  const key = status ? 'ifSucceeded' : 'ifFailed';
  scope.missing = { ...missing, [key]: union(missing[key] ?? NONE, [real]).slice(-MOST_PATHS) };
}

/** For a simple command that has just run. */
export function noteFileProbe(words: readonly Value[], context: Context): void {
  const { scope } = context;
  const name = words[0]?.text ?? '';
  if (name === 'test' || name === '[') {
    const args = words.slice(1, name === '[' ? -1 : undefined);
    const isNegated = args[0]?.text === '!';
    const [operator, file, next] = args.slice(Number(isNegated));
    const isAlone = !next || (isNegated && next.text === '-a' && !args.some(({ text }) => text === '-o'));
    if (file && isAlone && EXISTENCE_TEST.test(operator?.text ?? '')) noteMissingIf(isNegated, file, context);
  } else if (FAILS_WITHOUT_FILE.test(name)) {
    const [file, other] = words.slice(1).filter(({ text }) => text[0] !== '-');
    if (file && !other) noteMissingIf(false, file, context);
  } else if (name === 'echo' || name === 'printf') {
    // In `test -e .env && echo there || cp .env.example .env`, it is not the echo that fails.
    scope.missing = { ifSucceeded: surelyMissing(scope.missing), ifFailed: undefined };
  }
}
