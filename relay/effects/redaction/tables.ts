// Secrets in a table, in Markdown or as a database's client draws it. A row's or a column's name says which cells.
import { KEYWORD, SUFFIX, testFor } from './labels.ts';
import { NAMES_A_PLACE } from './prose.ts';
import type { Finder, Span } from './span.ts';
import { headAt, looksChosen, type ValueTest, valueAt } from './value.ts';

interface Cell extends Span {
  /** Without the marks of code or emphasis around it. */
  text: string;
}

const HAS_KEYWORD = new RegExp(KEYWORD, 'i');
const NAME = new RegExp(String.raw`^(?:[\w.-]+ ){0,3}[\w.-]*(?:${KEYWORD})${SUFFIX}(?: \(.*\))?:?$`, 'i');
const MAX_NAME_LENGTH = 80;
const MAX_COLUMNS = 100;
const CELL = /[^|│\\]*(?:\\.?[^|│\\]*){0,100}/g;
const RULER = /^[\s|│:+─┼├┤=-]+$/;
const VALUE_HEADING = /^(?:\w+ )?(?:value|default|example)$/i;
const NO_VALUE = /^(?:yes|no|none|n\/a|(?:un|not )?set|required|optional|missing|present|empty|ok|\d{1,3}|\W+)$/i;

function cellsOf(line: string, offset: number): Cell[] {
  return [...line.matchAll(CELL)].flatMap(({ 0: written, index }) => {
    if (written === '') return [];
    const trimmed = written.trim();
    const marks = /^(\*\*\x60|\*\*|[\x60"']).+(?:\*\*|[\x60"'])$/.exec(trimmed)?.[1]?.length ?? 0;
    const start = offset + index + written.indexOf(trimmed) + marks;
    const text = trimmed.slice(marks, trimmed.length - marks);
    return { start, end: start + text.length, text };
  });
}

const testOf = (cell: Cell | undefined): ValueTest | undefined =>
  cell && cell.text.length <= MAX_NAME_LENGTH && NAME.test(cell.text)
    ? testFor(cell.text.replace(/(?: \(.*\))?:?$/, ''), true)
    : undefined;

/** `isCertain` says that the table gives this cell as the value. Any other must look like one. */
function secretIn(cell: Cell, test: ValueTest, isCertain: boolean): Span | undefined {
  if (cell.text === '' || NO_VALUE.test(cell.text) || NAMES_A_PLACE.test(cell.text)) return undefined;
  const isOneWord = !/\s/.test(cell.text);
  const isValue = isCertain || looksChosen(headAt(cell.text, 0)) || /^\x60/.test(cell.text);
  const found = isValue ? valueAt(cell.text, 0, test) : undefined;
  if (!found) return undefined;
  return isCertain || isOneWord ? cell : { start: cell.start + found.start, end: cell.start + found.end };
}

function secretsInRow(row: readonly Cell[], headings: readonly Cell[]): Span[] {
  const named = row.findIndex((cell) => testOf(cell) !== undefined);
  const rowTest = testOf(row[named]);
  const hasValueColumn = headings.some((heading) => VALUE_HEADING.test(heading.text));
  return row.flatMap((cell, index) => {
    const heading = headings[index];
    const isOneWord = !/\s/.test(cell.text);
    const columnTest = testOf(heading);
    if (columnTest) return secretIn(cell, columnTest, isOneWord && /pass/i.test(heading?.text ?? '')) ?? [];
    if (!rowTest || index <= named) return [];
    const isCertain = hasValueColumn ? VALUE_HEADING.test(heading?.text ?? '') : index === named + 1 && isOneWord;
    return secretIn(cell, rowTest, isCertain) ?? [];
  });
}

/** A pipeline has bars too, but starts with none and has no ruler under its first line. */
export const tabledSecrets: Finder = (text) => {
  if (!/[|│]/.test(text) || !HAS_KEYWORD.test(text)) return [];
  const lines = text.split('\n');
  const spans: Span[] = [];
  let headings: Cell[] = [];
  let offset = 0;
  for (const [index, line] of lines.entries()) {
    const start = offset;
    offset += line.length + 1;
    if (RULER.test(line) && /[-─=]/.test(line)) continue;
    const next = lines[index + 1] ?? '';
    if (!/[|│]/.test(line)) headings = [];
    else if (headings.length === 0 && RULER.test(next) && /[-─=]/.test(next)) {
      headings = cellsOf(line, start).slice(0, MAX_COLUMNS);
      // A table without headings has its first row above the ruler.
      for (const span of secretsInRow(headings, [])) if (looksChosen(headAt(text, span.start))) spans.push(span);
    } else if (headings.length > 0 || /(?:^|[:.] )[ \t>]{0,40}[|│]|[|│]\s?$/.test(line)) {
      for (const span of secretsInRow(cellsOf(line, start), headings)) spans.push(span);
    }
  }
  return spans;
};
