// Every value that a secret file shows. A loader keeps only the last value of a name and skips comments, but `cat` prints
// them all. Loaders also disagree about `#`, `\"` and `NAME: value`, so each reading counts.
import { parseEnv } from 'node:util';

export type Assignment = [name: string, value: string];

const LINE = /^(#[# \t]*)?(?:export[ \t]+)?([\w.-]+)[ \t]*(=|:[ \t])(.*)$/;
const QUOTED = /^(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`)/;
const ENCODED_LINE = /^[A-Za-z0-9+/][\w+/=-]{11,}$/;

function assignmentsOnLine(line: string): Assignment[] {
  const [, comment, name, sign, rest = ''] = LINE.exec(line.trim()) ?? [];
  if (!name || (comment && sign !== '=')) return [];
  const text = rest.trim();
  const quoted = QUOTED.exec(text)?.slice(1).join('');
  if (quoted !== undefined) return [quoted, quoted.replace(/\\(["$`\\])/g, '$1')].map((value) => [name, value]);
  const [value = ''] = text.replace(/^["'`]/, '').split(/(?:^|\s)#/);
  // A comment may go on in prose after the value.
  return [[name, comment ? (value.split(/\s/)[0] ?? '') : value.trim()]];
}

/** A value of several lines is also given line by line, since output may number the lines or end them differently. */
export function assignmentsIn(text: string): Assignment[] {
  const loaded = Object.entries(parseEnv(text)).flatMap(([name, value = '']) =>
    [value, ...value.split('\n').filter((line) => ENCODED_LINE.test(line))].map((one): Assignment => [name, one]),
  );
  return [...loaded, ...text.split(/[\r\n]+/).flatMap(assignmentsOnLine)];
}
