import { printable, table } from '../base/text.ts';

export function print(...lines: (string | false | undefined | null)[]): void {
  const shown = lines.filter((line) => typeof line === 'string');
  if (shown.length > 0) process.stdout.write(`${printable(shown.join('\n'))}\n`);
}

/** For what is not the command's result. */
export const remark = (text: string): void => console.error(printable(text));

/** JSON leaves some control characters as they are. Spelt out, they are JSON's own escapes and read back the same. */
export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

export function printJsonLines(values: readonly unknown[]): void {
  for (const value of values) print(JSON.stringify(value));
}

export const printTable = (rows: readonly (readonly string[])[], ifEmpty: string = ''): void =>
  print(rows.length > 0 ? table(rows).join('\n') : ifEmpty);
