// Secrets in a sentence, such as "`DB_PASSWORD` is set to `…`".
import { CLOSING, KEYWORD, nameAt, SUFFIX, testFor } from './labels.ts';
import { endOf, type Finder, type Span, spansOf } from './span.ts';
import { headAt, looksChosen, valueAt } from './value.ts';

const SUBJECT = String.raw`(?: (?:env(?:ironment)? )?(?:var(?:iable)?|value|setting|field))?(?: (?:for|of|in|on)(?: [^\s,;]{1,40}){1,3}?)?`;
const IS = '(?:is|was|are|has been|remains)(?: (?:now|currently|still))?';
const SET_TO = '(?:(?:re)?set|changed|updated|rotated|hard-?coded|configured|defined) (?:to|as)';
const ASSIGNS = `(?:${IS} )?${SET_TO}|defaults to|equals|(?:has|with) (?:the )?value`;
const SENTENCE = new RegExp(
  String.raw`(?<word>(?:${KEYWORD})${SUFFIX})${CLOSING}${SUBJECT} (?:(?<assigns>${ASSIGNS})|${IS}|(?<to>to)|->|[→—–-]):? (?<bold>\*\*)?`,
  'gi',
);
const CHANGES = /\b(?:(?:re)?set|chang|updat|rotat)\w* (?:[\w-]+ ){0,3}[\x60"'*]*$/i;
/** The name of a variable or a file says where a secret is, and not what it is. */
export const NAMES_A_PLACE =
  /^(?:[A-Z]+(?:_[A-Z]+)+|\.env[\w.]*|(?:process\.env|os\.environ|secrets)[.[][\w"'\]]*)(?:$|[\s\x60"'*])/;
const SMALL_WORD = /^(?:an?|the|empty|nothing|something|whatever|expire|use|be)\b/i;

function statedValue(text: string, match: RegExpExecArray): Span | undefined {
  const { word = '', assigns, to, bold } = match.groups ?? {};
  const { name, lead } = nameAt(text, match.index, word);
  const test = testFor(name, true);
  if (!test || (to && !CHANGES.test(lead))) return undefined;
  const at = endOf(match);
  const isQuoted = bold !== undefined || /^["'\x60]/.test(headAt(text, at));
  // A plain word is a value only where a variable is said to be set to it.
  const isAssigned = Boolean(assigns ?? to) && /_|^[A-Z]+$/.test(name);
  const isValue = (head: string): boolean => isQuoted || looksChosen(head) || (isAssigned && !SMALL_WORD.test(head));
  return valueAt(text, at, (head) => test(head) && !NAMES_A_PLACE.test(head) && isValue(head));
}

export const statedSecrets: Finder = (text) => spansOf(text, SENTENCE, (match) => statedValue(text, match));
