// Secrets that are known by their format. Redaction may guess, since it only costs a log some detail. A wrong guess here
// would show the agent code that is not there, so these formats are the near-certain ones that the secrets pack uses.
import { endOf, type Span, spansOf, startsWord } from '../../effects/redaction/span.ts';

/** Where a secret lies, and a name for it that gives nothing away. */
export interface Found extends Span {
  name: string;
}

const FORMATS: Record<string, RegExp> = {
  'aws-key': /(?:AKIA|ASIA)[A-Z2-7]{16}\b(?<!EXAMPLE)/,
  'github-token': /gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}/,
  'gitlab-token': /glpat-[\w-]{20,}/,
  'npm-token': /npm_[A-Za-z0-9]{36,}/,
  'pypi-token': /pypi-AgE[\w-]{50,}/,
  'anthropic-key': /sk-ant-[a-z]+\d\d-[\w-]{40,}/,
  'openai-key': /sk-(?:proj|svcacct)-[\w-]{40,}/,
  'stripe-key': /[sr]k_live_[A-Za-z0-9]{20,}/,
  'hugging-face-token': /hf_[A-Za-z]{34}\b/,
  'slack-token': /xox[abprs]-\d{8,}-[\w-]{16,}/,
  'google-key': /AIza[\w-]{35}(?![\w-])/,
  'sendgrid-key': /SG\.[\w-]{22}\.[\w-]{43}/,
  'web-token': /eyJ[\w-]{8,500}\.eyJ[\w-]{8,8000}\.[\w-]{20,}/,
};

const NAMES = Object.keys(FORMATS);
const TOKEN = new RegExp(
  Object.values(FORMATS)
    .map(({ source }) => `(${source})`)
    .join('|'),
  'g',
);
const STAND_IN = /x{20}|X{20}|0{20}/;

const tokensIn = (text: string): Found[] =>
  spansOf(text, TOKEN, (match) => {
    if (!startsWord(text, match.index) || STAND_IN.test(match[0])) return undefined;
    return { start: match.index, end: endOf(match), name: NAMES[match.slice(1).findIndex(Boolean)] };
  }) as Found[];

const KEY_HEADER = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
/** A line number, a file's name or the headers of an encrypted key may come before a line of the key. */
const KEY_LINE = /(?:(?!-----)[\s\S]){0,120}?(?<!\\)([A-Za-z0-9+/]{40,}={0,2})/y;
const LAST_KEY_LINE = /(?:\s|\\[rn]){1,40}(?:\d+[\t:-])?([A-Za-z0-9+/]{1,39}={0,2})(?=[^-]{1,40}-----END)/y;

/** Each line is found alone, so that the lines after the key keep their numbers. A header with no body is code. */
function privateKeysIn(text: string): Found[] {
  const found: Found[] = [];
  for (const header of text.matchAll(KEY_HEADER)) {
    let end = endOf(header);
    const takes = (pattern: RegExp): boolean => {
      pattern.lastIndex = end;
      const line = pattern.exec(text)?.[1];
      if (!line) return false;
      end = pattern.lastIndex;
      found.push({ start: end - line.length, end, name: 'private-key' });
      return true;
    };
    if (!takes(KEY_LINE)) continue;
    while (takes(KEY_LINE));
    takes(LAST_KEY_LINE);
  }
  return found;
}

export const shapesIn = (text: string): Found[] => [...tokensIn(text), ...privateKeysIn(text)];
