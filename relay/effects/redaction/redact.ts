import { truncate } from '../../base/text.ts';
import { LABELS } from './labels.ts';
import { fedSecrets, programOptions } from './options.ts';
import { statedSecrets } from './prose.ts';
import { SHAPES } from './shapes.ts';
import type { Finder } from './span.ts';
import { tabledSecrets } from './tables.ts';

export const MARK = '[redacted]';

const FINDERS: readonly Finder[] = [...SHAPES, ...LABELS, programOptions, fedSecrets, statedSecrets, tabledSecrets];

/** Each finder reads the text as it came, so that none hides from another what introduces a secret. */
function redactCommonKinds(text: string): string {
  const spans = FINDERS.flatMap((find) => find(text)).sort((a, b) => a.start - b.start);
  let kept = '';
  let done = 0;
  for (const { start, end } of spans) {
    if (start >= done) kept += text.slice(done, start) + MARK;
    done = Math.max(done, end);
  }
  return kept + text.slice(done);
}

/** By the policy that names them. They hold for the whole process, so that no writer of text can forget them. */
const OWN = new Map<string, (text: string) => string>();

export function setOwnRedaction(policyPath: string, redactOwn: ((text: string) => string) | undefined): void {
  if (redactOwn) OWN.set(policyPath, redactOwn);
  else OWN.delete(policyPath);
}

/** Replaces secrets of the common kinds, and those that policies name. A secret with no shape and no label stays. */
export function redact(text: string): string {
  let kept = text;
  for (const redactOwn of OWN.values()) kept = redactOwn(kept);
  return redactCommonKinds(kept);
}

/** Text fit to be kept. Redaction comes first, since half a secret no longer looks like one. */
export const excerpt = (text: string, maxLength: number): string => truncate(redact(text), maxLength);
