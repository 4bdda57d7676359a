// `privacy.redact`: an organisation's own kinds of secret.
import { RE2JS } from 're2js';
import { createRegex } from '../base/regex.ts';
import { MARK } from '../effects/redaction/redact.ts';
import type { Fault } from './match-faults.ts';

export function redactorOf(patterns: readonly string[] = []): ((text: string) => string) | undefined {
  if (patterns.length === 0) return undefined;
  const regexes = patterns.map(createRegex);
  return (text) => regexes.reduce((kept, regex) => regex.replaceAll(kept, MARK), text);
}

export const secretPatternFaults = (patterns: readonly string[] = []): Fault[] =>
  patterns.flatMap((pattern, index) =>
    RE2JS.compile(pattern).test('')
      ? [{ path: ['privacy', 'redact', index], message: 'This matches empty text. Use + in place of * or ?.' }]
      : [],
  );
