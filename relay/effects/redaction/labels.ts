// Secrets known by the name that introduces them: a variable, a field, a long option, a header, a word of prose.
import { COLOUR, endOf, type Finder, finderOf, reach, type Span, spansOf } from './span.ts';
import { anyValue, type Enclosure, headAt, looksChosen, looksGenerated, type ValueTest, valueAt } from './value.ts';

export const KEYWORD = 'pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|auth|sig(?:nature)?';
export const SUFFIX = '(?:value|string)?(?:[_-][a-z0-9]{1,20}){0,3}\\d{0,2}';
export const CLOSING = String.raw`(?:\\{0,7}["'\x60]|%22|\]|\*{1,2}|${COLOUR}){0,4}`;
const PADDING = String.raw`(?:\*{1,2}(?=\s)|${COLOUR}){0,4}[ \t]*(?:${COLOUR}){0,4}`;
const SEPARATORS = [
  // `name: DB_PASSWORD`, then `value: …`
  String.raw`(?<pair>,?\s{1,40}["']?value["']?[ \t]?[:=][ \t]*)`,
  String.raw`(?<nextLine>:(?:[ \t]*[|>]-?)?[ \t]*\r?\n[ \t]+)`,
  // A type may stand before the sign.
  String.raw`(?:: ?[\w&.]{1,20}(?= = )| string(?= = ))?[ \t]*(?<sign>=>|[:?!]=|={1,3}|:(?!:|//)|%3[AD])${PADDING}`,
  String.raw`(?<tag>>\s{0,40})`,
  String.raw`(?<space>(?: is:?)?[ \t]+(?:\\\r?\n[ \t]*)?)`,
];
/** It starts at the keyword, which is rare, and the rest of the name is read only then. */
const LABEL = new RegExp(`(?<word>(?:${KEYWORD})${SUFFIX})${CLOSING}(?:${SEPARATORS.join('|')})`, 'gi');
const LEAD_LENGTH = 60;

/** Whatever these name is a secret. */
const SECRET_NAME =
  /pass(?:word|wd|phrase|code)|[_.-](?:pass|pwd?)(?![a-z])|secret|token|credential|(?:api|access|private|account|signing|encryption|master|licen[cs]e|subscription)[ _.-]?key/i;
/** These say something about a secret, or are keys of another sort. */
const HARMLESS_NAME =
  /[_-](?:file|path|dir|name|count|limit|type|length|stdin)$|(?:public|primary|foreign|sort|partition|cache)[_-]?key$|^GIT_CONFIG_KEY/i;
const ENDS_IN_KEYWORD = new RegExp(`(?:^|[^a-z])(?:${KEYWORD})${SUFFIX}$`, 'i');
const CAMEL_KEYWORD = /[a-z](?:Key|Pass|Pwd|Auth)$/;

const isNoCounter: ValueTest = (head) => !/^\d{1,3}(?!\w)/.test(head);
const isEncoded: ValueTest = (head) => /^(?=[a-z]*[A-Z\d])[A-Za-z\d+/]{8,}={0,2}(?:$|["'\\\s])/.test(head);

/** Which values are secret under a name. `key`, `pass`, `auth` and `sig` have many other uses. */
export function testFor(name: string, isSetting: boolean): ValueTest | undefined {
  if (HARMLESS_NAME.test(name)) return undefined;
  if (SECRET_NAME.test(name) || /^(?:Pwd|PWD)$/.test(name)) return anyValue;
  if (isSetting && /^[A-Z\d_]*(?:KEY|_AUTH|(?<!BY|COM)PASS)(?:_?\d+)?$/.test(name)) return isNoCounter;
  if (!ENDS_IN_KEYWORD.test(name) && !CAMEL_KEYWORD.test(name)) return undefined;
  if (/(?:pass|pwd?)$/i.test(name)) return name === 'PASS' ? looksGenerated : looksChosen;
  return /auth$/i.test(name) ? (head) => isEncoded(head) || looksGenerated(head) : looksGenerated;
}

/** For a field that is not part of a text. */
export const isSecretField = (name: string, value: string): boolean =>
  name.length <= LEAD_LENGTH && (testFor(name, true)?.(headAt(value, 0)) ?? false);

const KIND_OF_KEY = /(?:api|access|private|secret|signing|encryption|master|licen[cs]e) $/i;
/** What `\n`, a colour code or `%26` leaves at the start of a name. */
const ESCAPE_END = /^(?:[nrt](?=[A-Z]|pass|pwd|key|auth)|\d{0,3}m|\d[\dA-F])/;

/** The whole name that ends in a keyword, and a little of what comes before it. */
export function nameAt(text: string, index: number, word: string): { name: string; lead: string } {
  const from = Math.max(0, index - LEAD_LENGTH);
  let start = index;
  while (start > from && /[\w.-]/.test(text.charAt(start - 1))) start--;
  const lead = text.slice(Math.max(0, start - LEAD_LENGTH), start);
  const name = text.slice(start, index) + word;
  if (/^key/i.test(name)) return { name: (KIND_OF_KEY.exec(lead)?.[0] ?? '') + name, lead };
  return { name: /[\\[;%]$/.test(lead) ? name.replace(ESCAPE_END, '') : name, lead };
}

function enclosureOf(lead: string): Enclosure {
  if (!/["']$/.test(lead)) return 'none';
  return /(?:\s-e|--env|--build-arg|--from-literal|--set|export|\s-)[ =]["']$/.test(lead) ? 'setting' : 'quotes';
}

/** With only a space between, a name is mostly a word of a sentence. */
function testAfterSpace(name: string, lead: string, space: string, test: ValueTest): ValueTest | undefined {
  const isOption = /^--(?!no-)/.test(name);
  const isSetting = /^aws_|_auth(?:token)?$|^_password$/i.test(name) || /(?:ENV|setenv|setx) $/.test(lead);
  const isNetrc =
    name === 'password' && /(?:machine \S+|(?:machine \S+|default|\n)\s+login \S+|\nlogin \S+)\s+$/.test(lead);
  const isSql = /^password$/i.test(name) && /(?:with|encrypted|login) $/i.test(lead);
  if (isOption || isSetting || isNetrc) return (head) => !/^[-<>|&;]/.test(head) && test(head);
  if (test !== anyValue) return undefined;
  return isSql || (/password$/i.test(name) && (space.includes('is') || /(?:^|\n)\s*$/.test(lead)))
    ? looksChosen
    : looksGenerated;
}

function labelledValue(text: string, match: RegExpExecArray): Span | undefined {
  const { word = '', sign, space, tag, nextLine } = match.groups ?? {};
  const { name, lead } = nameAt(text, match.index, word);
  const at = endOf(match);
  const isParameter = sign === '=' && /[?&;]$/.test(lead) && /^(?:key|pass|pwd?|auth|sig|[\w-]*signature)$/i.test(name);
  const test =
    isParameter || (name === 'pass' && match[0] === 'pass:')
      ? anyValue
      : testFor(name, sign !== ':' || name.includes('_'));
  if (!test) return undefined;

  if (space) {
    const stricter = testAfterSpace(name, lead, space, name === '--pass' ? anyValue : test);
    return stricter && valueAt(text, at, stricter);
  }
  if (nextLine) return valueAt(text, at, (head) => !/^\S*:(?:\s|$)/.test(head) && looksChosen(head) && test(head));
  if (tag) return lead.endsWith('<') ? elementAt(text, at, test) : undefined;
  if (lead.endsWith('${') && sign === ':') return text[at] === '-' ? valueAt(text, at + 1, test) : undefined;
  // A variable is used here, as in `-v $PWD:/work`.
  if (lead.endsWith('$') && sign === ':' && !/\s/.test(match[0])) return undefined;
  // A comparison holds a secret only as a literal.
  if (/^[=!]=/.test(sign ?? '') && !/["']/.test(text.charAt(at))) return undefined;
  const isQuotedAlone = /["']/.test(match[0]);
  return valueAt(text, at, test, isQuotedAlone ? 'none' : enclosureOf(lead));
}

const ELEMENT_TEXT = /(?:<!\[CDATA\[)?[^<\n]*/y;

/** A `<password>` with a space after it and no end tag is a gap in a usage line. */
function elementAt(text: string, start: number, test: ValueTest): Span | undefined {
  const end = reach(text, ELEMENT_TEXT, start);
  const head = headAt(text, start);
  if (end === start || /^\$\{/.test(head) || !test(head)) return undefined;
  if (/^\s*<\//.test(headAt(text, end))) return { start, end };
  return text[start - 1] === '>' && /^\w/.test(head) ? valueAt(text, start, test) : undefined;
}

const HEADER_SIGN = String.raw`${CLOSING}[ \t]{0,4}(?::|=>?)${PADDING}(?:\\{0,7}["'])?`;
const COOKIE = new RegExp(String.raw`cookie${HEADER_SIGN}(?=[^\s"'=]{1,200}=|[\w%+/.-]{12})([^\n"']*[^\n"'\\])`, 'gi');
const SQL_PASSWORD = /identified (?:with \w{1,40} )?by[ \t]+/gi;

export const LABELS: readonly Finder[] = [
  (text) => spansOf(text, LABEL, (match) => labelledValue(text, match)),
  finderOf(
    new RegExp(
      String.raw`(?:authorization${HEADER_SIGN}(?:[a-z]{3,12} )?|bearer(?: {1,4}|%20)(?:${COLOUR})?)([\w.~+/=-]{8}[\w.~+/=:%-]*)`,
      'gi',
    ),
  ),
  finderOf(COOKIE),
  (text) =>
    spansOf(text, SQL_PASSWORD, (match) =>
      /["'\\]/.test(text.charAt(endOf(match))) ? valueAt(text, endOf(match), anyValue) : undefined,
    ),
];
