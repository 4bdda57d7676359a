// `privacy.redact`: an organisation's own kinds of secret.
import { RE2JS } from 're2js';
import { MARK } from '../engine/redact.ts';
import type { Fault } from './match-faults.ts';

export function redactorOf(patterns: readonly string[] = []): ((text: string) => string) | undefined {
  if (patterns.length === 0) return undefined;
  let regexes: RE2JS[] | undefined;
  return (text) => {
    regexes ??= patterns.map((pattern) => RE2JS.compile(pattern));
    return regexes.reduce((kept, regex) => (regex.test(kept) ? regex.matcher(kept).replaceAll(MARK) : kept), text);
  };
}

export const secretPatternFaults = (patterns: readonly string[] = []): Fault[] =>
  patterns.flatMap((pattern, index) =>
    RE2JS.compile(pattern).test('')
      ? [{ path: ['privacy', 'redact', index], message: 'This matches empty text. Use + in place of * or ?.' }]
      : [],
  );
