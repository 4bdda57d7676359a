// Secrets known by an option that means a password only to one program, such as `curl -u`.
import { endOf, type Finder, type Span, spansOf, startsWord } from './span.ts';
import { anyValue, type ValueTest, valueAt } from './value.ts';

/** Between words of a command, or items of a list of arguments. */
const GAP = String.raw`(?:[ \t]|\\\r?\n){1,200}|["'], ?`;
/** Those that take no value, and so may come first in a cluster such as `-su`. */
const CURL_FLAGS = '[sSfLkvigGIjJlnNOqZ46#]{0,10}';

const short = (letters: string): string => `-${letters}(?:=|${GAP})?`;
const long = (names: string): string => `--(?:${names})(?:=|${GAP})`;

interface Program {
  name: RegExp;
  option: RegExp;
  test: ValueTest;
  /** A second use of the option is another program's, as in `sshpass -p … ssh -p 22`. */
  once: boolean;
}

const program = (name: string, options: string[], { test = anyValue, once = true } = {}): Program => ({
  name: new RegExp(String.raw`(?:${name})(?:[.:][\w.]{1,10})?["']?(?=[ \t\\,])`, 'g'),
  option: new RegExp(String.raw`[\s,]["']?(?:${options.join('|')})`, 'g'),
  test,
  once,
});

const PROGRAMS: readonly Program[] = [
  program('curl', [short(`${CURL_FLAGS}[uU]`), long('user|proxy-user')], { once: false }),
  program('wget', [long('user')]),
  // Without `=` it names a file.
  program('curl', [short(`${CURL_FLAGS}b`), long('cookie')], { test: (head) => /^[^\s=]+=/.test(head), once: false }),
  program('https?|xh', [short('a'), long('auth')], { test: (head) => /^[^\s:]+:/.test(head) }),
  program('mysql\\w{0,10}|mariadb(?:-\\w{1,10})?', ['-p(?=\\S)']),
  program('sshpass|login|mongo(?:sh|dump|restore|export|import)?', [short('p')]),
  program('(?:redis|valkey)-cli', [short('a')]),
  program('sqlcmd|zip|unzip', [short('P')]),
  program('ldap(?:search|add|modify|delete|whoami)', [short('w')]),
  program('gh secret set', [short('b'), long('body')]),
];

const ANY_PROGRAM = new RegExp(PROGRAMS.map(({ name }) => name.source).join('|'));

/** An escape, a quoted word, a substitution, or in group 1 a command's end. A quote in mid-word opens nothing. */
const SYNTAX =
  /\\\r?[\s\S]|(?<=[\s=$]|\s-\w)(?:"[^"\\]*(?:\\[\s\S][^"\\]*){0,1000}"|'[^']*')|\$\([^()]*\)|([\n;|]|&[&\s])/g;

function commandLength(text: string): number {
  SYNTAX.lastIndex = 0;
  for (let match = SYNTAX.exec(text); match; match = SYNTAX.exec(text)) if (match[1]) return match.index;
  return text.length;
}

function secretsOf({ name, option, test, once }: Program, text: string): Span[] {
  const uses = spansOf(text, name, (match) =>
    startsWord(text, match.index) ? { start: match.index, end: endOf(match) } : undefined,
  );
  let covered = 0;
  return uses.flatMap(({ end: from }, index) => {
    // Each stretch of the text is read for one use only.
    const stretch = text.slice(from, uses[index + 1]?.end);
    const spans: Span[] = [];
    for (const match of stretch.slice(0, commandLength(stretch)).matchAll(option)) {
      const at = from + endOf(match);
      const span = at < covered ? undefined : valueAt(text, at, test);
      if (span) spans.push(span);
      covered = span?.end ?? covered;
      if (once) break;
    }
    return spans;
  });
}

export const programOptions: Finder = (text) =>
  ANY_PROGRAM.test(text) ? PROGRAMS.flatMap((known) => secretsOf(known, text)) : [];
