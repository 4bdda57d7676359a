// A roster as people have it: a plain list, or a directory's or a spreadsheet's table.
import { UserError } from '../base/errors.ts';

const BETWEEN_WORDS = /[\s,;:"<>()|]+/;
const OWNER_HEADING = /^(?:(?:work|primary|user)[ _-]?)?(?:e[ -]?mail|mail|owner)(?:s|[ _-]?address(?:es)?)?$/i;
/** Such as "Employee email". It counts only right above the first address. */
const MAIL_HEADING = /(?:\b|_)e-?mail/i;
const DELIMITERS = [',', ';', '\t', '\\|'];
const MAX_LINE_LENGTH = 2000;

interface Row {
  line: number;
  cells: string[];
}

/** Rows that hold something. A quoted cell may hold the delimiter and line breaks. */
function rowsOf(text: string, delimiter: string): Row[] {
  const cell = RegExp(` *(?:"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\n]*))(${delimiter}|\n)`, 'gy');
  const rows: Row[] = [];
  let row: Row = { line: 1, cells: [] };
  let line = 1;
  for (const [whole, quoted, bare = '', end] of `${text}\n`.matchAll(cell)) {
    row.cells.push((quoted?.replaceAll('""', '"') ?? bare).trim());
    line += whole.split('\n').length - 1;
    if (end !== '\n') continue;
    if (row.cells.some(Boolean)) rows.push(row);
    row = { line, cells: [] };
  }
  return rows;
}

const cellsIn = (rows: readonly Row[]): number => rows.reduce((sum, { cells }) => sum + cells.length, 0);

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

  const text = lines.map((line) => line.replace(/^\ufeff|^\s*#(?:[^,;\t].*)?$|^sep=.$/gi, '')).join('\n');
  const readings = DELIMITERS.map((delimiter) => rowsOf(text, delimiter)).sort((a, b) => cellsIn(b) - cellsIn(a));
  const [all = []] = readings;
  const column = readings.map(ownerColumn).find(Boolean);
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
