// A roster as people have it: a plain list, or a directory's or a spreadsheet's table.
import { parse } from 'csv-parse/sync';
import { UserError } from '../base/errors.ts';

const BETWEEN_WORDS = /[\s,;:"<>()|]+/;
const OWNER_HEADING = /^(?:(?:work|primary|user)[ _-]?)?(?:e[ -]?mail|mail|owner)(?:s|[ _-]?address(?:es)?)?$/i;
/** Such as "Employee email". It counts only right above the first address. */
const MAIL_HEADING = /(?:\b|_)e-?mail/i;
const DELIMITERS = [',', ';', '\t', '|'];
const LENIENT = { ltrim: true, relax_quotes: true, relax_column_count: true };
const MAX_LINE_LENGTH = 2000;

interface Row {
  line: number;
  cells: string[];
}

/** The rows that hold something, each with the line on which it ends. */
function rowsOf(text: string, fault: (line: number, problem: string) => UserError): Row[] {
  const unquoted = text.replace(/"[^"\n]*"/g, '');
  const [delimiter] = DELIMITERS.toSorted((a, b) => unquoted.split(b).length - unquoted.split(a).length);
  const rows: Row[] = [];
  const unclosed = (): never => {
    throw fault((rows.at(-1)?.line ?? 0) + 1, 'opens a quote that is never closed. Close it or remove it.');
  };
  const add = (cells: string[], { lines }: { lines: number }): undefined => {
    // A stray quote has swallowed the following rows, up to the next quote.
    if (cells.some((cell) => cell.startsWith('"') && cell.includes('\n'))) unclosed();
    rows.push({ line: lines, cells: cells.map((cell) => cell.trim()) });
  };
  parse(text, { ...LENIENT, delimiter, on_record: add, skip_records_with_error: true, on_skip: unclosed });
  return rows.filter(({ cells }) => cells.some(Boolean));
}

const addressesIn = (cells: readonly string[]): string[] =>
  cells
    .join(' ')
    .split(BETWEEN_WORDS)
    .filter((word) => /.@./.test(word))
    .map((word) => word.replace(/^'|'$/g, ''));

/** The rows under a heading that names the owner's column, cut down to that column. Titles above it are dropped. */
function ownerColumn(rows: Row[]): Row[] | undefined {
  const first = rows.findIndex(({ cells }) => addressesIn(cells).length > 0);
  const exact = rows.findIndex(({ cells }) => cells.some((cell) => OWNER_HEADING.test(cell)));
  const isExact = exact >= 0 && (first < 0 || exact < first);
  const start = isExact ? exact : first - 1;
  const heading = rows[start]?.cells ?? [];
  const columns = heading.flatMap((cell, index) =>
    (isExact ? OWNER_HEADING : MAIL_HEADING).test(cell) ? [index] : [],
  );
  if (columns.length === 0) return undefined;
  return rows.slice(start + 1).flatMap(({ line, cells }) => {
    const isRepeated = columns.every((index) => cells[index] === heading[index]);
    return isRepeated ? [] : [{ line, cells: columns.map((index) => cells[index] ?? '') }];
  });
}

/** Where a row holds an email address, that is the owner, so `Name <address>` will do too. */
export function parseRoster(given: string, file: string): string[] {
  if (given.includes('\0')) throw new UserError(`${file} is not UTF-8 text. Save it as "CSV UTF-8" or plain text.`);
  const fault = (line: number, problem: string): UserError => new UserError(`${file}:${line}: the line ${problem}`);
  const lines = given.trimEnd().split(/\r\n|\r|\n/);
  const long = lines.findIndex(({ length }) => length > MAX_LINE_LENGTH);
  if (long >= 0) throw fault(long + 1, 'is too long. Give one owner a line.');

  const text = lines.map((line) => line.replace(/^\ufeff|^\s*#(?:[^,;\t].*)?$|^sep=.$/gi, '').trimEnd()).join('\n');
  const all = rowsOf(text, fault);
  const column = ownerColumn(all);
  const isTable = all.some(({ cells }) => cells.filter(Boolean).length > 1);

  return (column ?? all).map(({ line, cells }) => {
    const addresses = addressesIn(cells);
    if (new Set(addresses.map((address) => address.toLowerCase())).size > 1) {
      throw fault(line, 'has several addresses. Keep one, or head the owner\'s column "email".');
    }
    const owner = addresses[0] ?? (column || !isTable ? cells.find(Boolean) : undefined);
    if (!owner) throw fault(line, 'has no owner. Give it one, remove it, or head the owner\'s column "email".');
    if (owner.includes('\ufffd')) throw fault(line, 'is not UTF-8 text. Save the file as "CSV UTF-8".');
    return owner;
  });
}
