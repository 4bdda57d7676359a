// Reads the tables in the docs, so that a test can hold them to what it sees.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const cellsOf = (line: string) =>
  line
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim());

/** One row of the first table under a heading, by column. `name` is its first cell, without a link or backticks. */
export function docsRow(page: string, heading: string, name: string): Record<string, string> {
  const text = readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8');
  const [table = ''] = /(^\|.*\n)+/m.exec(text.split(`# ${heading}\n`)[1] ?? '') ?? [];
  const [columns, , ...rows] = table.trim().split('\n').map(cellsOf);
  const row = rows.find(([first]) => first.replace(/\]\(.*\)|[[`]/g, '') === name);
  if (!row) throw new Error(`docs/${page} has no row for ${name} under "${heading}".`);
  return Object.fromEntries(columns.map((column, index) => [column, row[index]]).slice(1));
}
